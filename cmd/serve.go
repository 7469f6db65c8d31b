package cmd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/serve"
)

type serveOptions struct {
	listen, certificate, key string
	config                   serve.Config
}

func newServe(a *app) *cobra.Command {
	options := serveOptions{config: serve.Config{MaxInFlight: serve.DefaultMaxInFlight, Patience: serve.DefaultPatience}}
	command := &cobra.Command{
		Use:   "serve --token-file FILE",
		Short: "Answer sandboxes over HTTP, as egg's gateway did",
		Long: `It serves the repositories under repo_settings in repositories.yaml. Each line
of the token file is a token, then optionally "write" and the repositories that
it is limited to.`,
		Example:           "egg-checkpoint serve --listen 127.0.0.1:9848 --token-file tokens --max-age 5s",
		Args:              takes(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	command.RunE = a.action(func(ctx context.Context, _ []string) error {
		for _, name := range []string{"demo", "store", "checkpoint-repo", "repo-path", "offline"} {
			if command.Flags().Changed(name) {
				return fault.Usagef("serve does not take --%s: it serves what repositories.yaml lists", name)
			}
		}
		return options.run(ctx, a)
	})
	flags := command.Flags()
	flags.StringVar(&options.config.TokenFile, "token-file", "", "The `FILE` of tokens that clients may use")
	flags.StringVar(&options.listen, "listen", "127.0.0.1:9848", "The `ADDR` to listen on (default 127.0.0.1:9848)")
	completions.Values(command, "listen", nil)
	flags.StringVar(&options.certificate, "tls-cert", "", "Speak TLS, with the certificate in this `FILE`")
	flags.StringVar(&options.key, "tls-key", "", "The `FILE` with that certificate's key")
	flags.StringArrayVar(&options.config.RepoRoots, "repo-root", nil, "Also look at a repo_path under this `FOLDER`; may be repeated")
	addCount(command, &options.config.MaxInFlight, "max-in-flight",
		fmt.Sprintf("Most requests at once for each store (default %d)", serve.DefaultMaxInFlight))
	return command
}

func (o *serveOptions) check() error {
	switch _, _, err := net.SplitHostPort(o.listen); {
	case o.config.TokenFile == "":
		return fault.Usagef("serve needs --token-file FILE")
	case err != nil:
		return invalidFlag("listen", o.listen, errors.New("use HOST:PORT, such as 127.0.0.1:9848"))
	case (o.certificate == "") != (o.key == ""):
		return fault.Usagef("--tls-cert and --tls-key go together")
	case o.config.MaxInFlight == 0:
		return invalidFlag("max-in-flight", "0", errors.New("use a number from 1 up"))
	}
	return nil
}

func (o *serveOptions) run(ctx context.Context, a *app) error {
	if err := o.check(); err != nil {
		return err
	}
	if err := o.completeConfig(a); err != nil {
		return err
	}
	opener := a.newOpener()
	defer opener.Close()
	o.config.CacheDir, _ = opener.CacheRoot()
	if o.config.CacheDir == "" {
		return access.ErrNoFolder
	}
	var certificate *tls.Certificate
	if o.certificate != "" {
		loaded, err := tls.LoadX509KeyPair(o.certificate, o.key)
		if err != nil {
			return fault.WithNext(fmt.Errorf("cannot use the certificate: %w", err), "Give --tls-cert and --tls-key as PEM files.")
		}
		certificate = &loaded
	}
	s, err := serve.NewServer(o.config)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
	if err != nil {
		return fault.WithNext(err, "Choose another address with --listen.")
	}
	return s.Serve(ctx, listener, certificate)
}

func (o *serveOptions) completeConfig(a *app) (err error) {
	c := &o.config
	c.Log, c.Git = slog.New(slog.NewJSONHandler(a.streams.Err, nil)), a.git()
	if a.settings.Verbose {
		c.Git.Trace = func(call string, took time.Duration, err error) {
			c.Log.Info("git", "call", call, "ms", took.Milliseconds(), "error", err)
		}
	}
	c.RepositoriesFile, c.MaxAge = config.RepositoriesFile(), a.settings.MaxAge
	c.PublicStore = a.settings.PublicStore
	c.RepoRoots = append(c.RepoRoots, checkpoint.SandboxRoots()...)
	c.Prices, err = cost.LoadPrices(a.settings.Prices)
	return err
}
