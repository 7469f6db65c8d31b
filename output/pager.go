package output

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// writePaged writes data through the user's pager if it is taller than the terminal.
// It writes directly if the data fits, or if no pager starts.
func (s *Streams) writePaged(data []byte) error {
	setting, chosen := os.LookupEnv("PAGER")
	if !chosen {
		setting = "less"
	}
	words := strings.Fields(setting)
	if s.OutTerminal.Height == 0 || bytes.Count(data, []byte("\n")) < s.OutTerminal.Height || len(words) == 0 {
		return s.Write(data)
	}
	pager := exec.Command(words[0], words[1:]...)
	if strings.ContainsAny(setting, `'"|<>$`) {
		pager = exec.Command("sh", "-c", setting)
	}
	pager.Stdin, pager.Stdout, pager.Stderr = bytes.NewReader(data), s.Out, s.Err
	// R shows colour, and X leaves the text on the screen.
	pager.Env = append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRX"))
	err := pager.Start()
	if err != nil {
		return s.Write(data)
	}
	err = pager.Wait()
	if err != nil {
		return errors.New("the pager failed (" + err.Error() + "); set PAGER to another, or to nothing")
	}
	return nil
}
