package container

import (
	"context"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
)

// Command is something to run in a container. It gets no terminal.
type Command struct {
	Args, Env   []string
	User, Dir   string
	In          io.Reader
	Out, Errors io.Writer
}

// Run runs a command in a container, and returns its exit code. If ctx ends first, the command goes on: the API cannot signal it.
func (cl *Client) Run(ctx context.Context, container string, command Command) (code int, err error) {
	created, err := cl.api.ExecCreate(ctx, container, client.ExecCreateOptions{
		Cmd: command.Args, Env: command.Env, User: command.User, WorkingDir: command.Dir,
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, err
	}
	streams, err := cl.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, err
	}
	defer streams.Close()
	defer context.AfterFunc(ctx, streams.Close)()
	go func() {
		_, _ = io.Copy(streams.Conn, command.In)
		_ = streams.CloseWrite()
	}()
	// An error in the output says nothing of the command, so the engine is asked for its exit code.
	_, _ = stdcopy.StdCopy(errorDroppingWriter{command.Out}, errorDroppingWriter{command.Errors}, streams.Reader)
	for wait := time.Millisecond; ctx.Err() == nil; wait = min(2*wait, 200*time.Millisecond) {
		state, err := cl.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		time.Sleep(wait)
	}
	return 0, context.Cause(ctx)
}

// errorDroppingWriter ignores write errors. A command's output must be drained even after our own reader has gone, or it would block.
type errorDroppingWriter struct{ io.Writer }

func (w errorDroppingWriter) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}
