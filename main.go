// Command egg-checkpoint tells what coding agents did, what failed and what it cost.
package main

import (
	"os"

	"egg-checkpoint/cmd"
)

func main() { os.Exit(cmd.Main()) }
