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
	Args        []string
	User, Dir   string
	In          io.Reader
	Out, Errors io.Writer
}

// Run returns the command's exit code. If ctx ends first, the command goes on: the API cannot signal it.
func (e *Engine) Run(ctx context.Context, container string, command Command) (code int, err error) {
	created, err := e.api.ExecCreate(ctx, container, client.ExecCreateOptions{
		Cmd: command.Args, User: command.User, WorkingDir: command.Dir, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, err
	}
	streams, err := e.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, err
	}
	defer streams.Close()
	defer context.AfterFunc(ctx, streams.Close)()
	go func() {
		_, _ = io.Copy(streams.Conn, command.In)
		_ = streams.CloseWrite()
	}()
	// However the output ends, only the engine's word says how the command did.
	_, _ = stdcopy.StdCopy(unfailing{command.Out}, unfailing{command.Errors}, streams.Reader)
	for wait := time.Millisecond; ctx.Err() == nil; wait = min(2*wait, 200*time.Millisecond) {
		state, err := e.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		time.Sleep(wait)
	}
	return 0, context.Cause(ctx)
}

// unfailing keeps draining a command's output after our own reader has gone, or the command would block.
type unfailing struct{ io.Writer }

func (u unfailing) Write(p []byte) (int, error) {
	_, _ = u.Writer.Write(p)
	return len(p), nil
}
