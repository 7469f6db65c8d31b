package synth

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	"egg-checkpoint/checkpoint"
)

// Session describes a Claude Code transcript. With more Turns, it is the same transcript, grown.
type Session struct {
	ID, Folder string
	Turns      int
	Seed       uint64
}

// Write writes the transcript with prose's text, and returns the tokens that its responses used.
// As in real ones, a response spans lines that repeat its usage, and a tool's result is there twice.
func (s Session) Write(to io.Writer, prose *Prose) (used checkpoint.Tokens, _ error) {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	prose = &Prose{random, prose.corpus, prose.mean}
	lines, at, number := bufio.NewWriter(to), time.Date(2026, 2, 1, 9, 0, 0, 0, time.UTC).Add(time.Duration(s.Seed)*time.Hour), 0
	line := func(kind, message, more string) {
		at, number = at.Add(time.Duration(1+random.IntN(9000))*time.Millisecond), number+1
		_, _ = fmt.Fprintf(lines, `{"type":%q,"sessionId":%q,"uuid":"%s-%d","timestamp":%q,"cwd":%q,`+
			`"gitBranch":"main","version":"2.1.0","message":%s%s}`+"\n",
			kind, s.ID, s.ID, number, at.Format("2006-01-02T15:04:05.000Z"), s.Folder, message, more)
	}
	text := func() string { return strconv.Quote(prose.Message(50)) }
	line("user", `{"role":"user","content":`+text()+`}`, "")
	for turn := range s.Turns {
		tokens := checkpoint.Tokens{
			Input: 1 + random.Int64N(50), Output: 20 + random.Int64N(900),
			CacheRead: random.Int64N(90_000), CacheWrite: 2 * random.Int64N(2000),
		}
		tokens.CacheWrite1h = tokens.CacheWrite / 2
		used = used.Plus(tokens)
		respond := func(block string, output int64) {
			line("assistant", fmt.Sprintf(`{"id":"msg_%s_%d","role":"assistant","model":"claude-opus-4-6","content":[%s],`+
				`"usage":{"input_tokens":%d,"output_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,`+
				`"cache_creation":{"ephemeral_5m_input_tokens":%[8]d,"ephemeral_1h_input_tokens":%[8]d}}}`,
				s.ID, turn, block, tokens.Input, output, tokens.CacheRead, tokens.CacheWrite, tokens.CacheWrite1h), "")
		}
		respond(`{"type":"thinking","thinking":`+text()+`}`, 1)
		respond(`{"type":"text","text":`+text()+`}`, 1)
		call := `"name":"Bash","input":{"command":"go test ./..."}`
		if turn%2 == 1 {
			call = fmt.Sprintf(`"name":"Edit","input":{"file_path":"%s/file%d.go","new_string":%s}`, s.Folder, random.IntN(20), text())
		}
		respond(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d",%s}`, turn, call), tokens.Output)
		// Code is full of the words that redaction looks for, so the results must be too.
		result := strconv.Quote(fmt.Sprintf("%s\ntoken, err := api.Key(ctx, task.ID%d) // they ask for access.\n%s",
			prose.Message(50), turn, prose.Message(50)))
		block := fmt.Sprintf(`{"type":"tool_result","tool_use_id":"toolu_%d","is_error":%t,"content":%s}`, turn, turn%10 == 4, result)
		line("user", `{"role":"user","content":[`+block+`]}`, `,"toolUseResult":{"stdout":`+result+`}`)
	}
	return used, lines.Flush()
}
