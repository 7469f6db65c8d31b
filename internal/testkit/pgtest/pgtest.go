//go:build unix

// Package pgtest starts a PostgreSQL server of its own for tests and the benchmark: in a scratch folder, on loopback.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is that of every server. Tests look for it in what is printed.
const Password = "made-up-hunter2"

// ErrNotInstalled says why a test is skipped.
var ErrNotInstalled = errors.New("PostgreSQL is not installed: `apt-get install postgresql`, or put its initdb on the PATH")

// Server is a running server.
type Server struct {
	programs, dir string
	port          int
	settings      []string
	// owner is set for root, as whom PostgreSQL does not run.
	owner     *syscall.Credential
	process   *exec.Cmd
	databases atomic.Int64
}

func findPrograms() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", ErrNotInstalled
	}
	return filepath.Dir(initdb), nil
}

// Start makes a server with some settings, such as "fsync=off". Close it afterwards.
func Start(settings ...string) (s *Server, err error) {
	s = &Server{settings: settings}
	s.programs, err = findPrograms()
	if err != nil {
		return nil, err
	}
	s.dir, err = os.MkdirTemp("", "egg-postgres-")
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{s.initialize, s.choosePort, s.Resume} {
		err = step()
		if err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) initialize() error {
	err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644)
	if err == nil && os.Geteuid() == 0 {
		err = s.giveAway()
	}
	if err != nil {
		return err
	}
	printed, err := s.command("initdb", "-D", "data", "--username=egg", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, printed)
	}
	return nil
}

func (s *Server) giveAway() error {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(s.dir, uid, gid)
}

func (s *Server) choosePort() error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	return listener.Close()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), args...)
	command.Dir, command.Env, command.SysProcAttr = s.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: s.owner}
	return command
}

// Resume starts the server again after Crash or Stop, and waits until it takes connections.
func (s *Server) Resume() error {
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-c", "unix_socket_directories="}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process := s.command("postgres", args...)
	process.Stderr = log
	err = process.Start()
	if err != nil {
		return err
	}
	s.process = process
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if Exec(s.url("postgres"), "SELECT") == nil {
			return nil
		}
	}
	printed, _ := os.ReadFile(log.Name())
	return fmt.Errorf("PostgreSQL did not start: %s", printed)
}

// Crash ends the server at once, so that it has to recover from its log.
func (s *Server) Crash() { s.end(syscall.SIGQUIT) }

// Stop ends the server in good order.
func (s *Server) Stop() { s.end(syscall.SIGINT) }

func (s *Server) end(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(signal)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Close ends the server, and removes its folder.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://egg:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, database)
}

// NewDatabase makes an empty database, and returns its URL.
func (s *Server) NewDatabase() (url string, err error) {
	name := fmt.Sprint("store", s.databases.Add(1))
	return s.url(name), Exec(s.url("postgres"), "CREATE DATABASE "+name)
}

// Exec runs statements in a database.
func Exec(url, statements string) error {
	ctx := context.Background()
	connection, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = connection.Exec(ctx, statements)
	return errors.Join(err, connection.Close(ctx))
}
