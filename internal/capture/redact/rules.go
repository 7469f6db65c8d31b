package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// rule is one of gitleaks's. Its own scanner would slow the start of every command, and
// runs each pattern over whole texts; here a pattern is compiled when its keyword is first seen.
type rule struct {
	ID, Regex   string
	Entropy     float64
	SecretGroup int
	Keywords    []string
	Allowlists  []allowlist

	compile sync.Once
	pattern *regexp.Regexp
}

type allowlist struct {
	RegexTarget, Condition string
	Regexes, Stopwords     []string

	patterns []*regexp.Regexp
}

// conversationRules cover what shows up in a terminal session more than in a repository.
var conversationRules = []*rule{
	{ID: urlRule, Keywords: []string{"://"}, SecretGroup: 1, Regex: `://[^\s:/@]*:([^\s/]{3,})@[\w\[]`},
	{ID: urlRule, Keywords: []string{"://"}, SecretGroup: 1, Regex: `://([\w.~%-]{20,})(?::[^\s/]*)?@[\w\[]`},
	{ID: "authorization-header", Keywords: []string{"authorization"}, Regex: `(?i)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+([\w~.+/=-]{8,})`},
	{ID: "cookie", Keywords: []string{"cookie:"}, Regex: `(?i)cookie: *([\w.-]+=[^\r\n"']{16,})`},
	{ID: "anthropic-token", Keywords: []string{"sk-ant-"}, Regex: `sk-ant-[a-z]+\d\d-[\w-]{20,}`},
	{ID: "private-key", Keywords: []string{"-----begin"}, Regex: `-----BEGIN[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----(?:(?:\s|\\n|\d+→)*[A-Za-z0-9+/=]{16,})+`},
	{ID: variableRule, Keywords: []string{"passw", "secret", "token", "_key"}, Regex: `(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)(?:=|\s+value: *)` + shellValue},
	{ID: "secret-flag", Keywords: []string{"--password", "--token", "--secret", "--api-key"}, Entropy: 3, Regex: `--(?:password|token|secret|api-key)[ =]` + shellValue},
	{ID: "database-password", Keywords: []string{"mysql"}, Regex: `mysql\w* [^\n|;]*-p` + shellValue},
	{ID: "netrc-password", Keywords: []string{"login "}, Regex: `machine\s+\S+\s+login\s+\S+\s+password\s+(\S{8,})`},
	{ID: "quoted-json-secret", Keywords: []string{`\":`}, Entropy: 3, Regex: `(?i)(?:api_?key|token|secret|password)\\":\s*\\"([^"\\\s]{8,})`},
}

// shellValue is a word as a shell takes it, unless it only stands for one, as $NAME and <token> do.
const shellValue = `(?:'([^'\n]{8,})'|"([^"$\n][^"\n]{7,})"|([^\s'"$<{(\x60-][^\s'"\x60]{7,}))`

const (
	urlRule      = "url-credentials"
	variableRule = "secret-variable"
)

type ruleSet struct {
	keywords *ahocorasick.Trie
	// byKeyword has the rules of each keyword, in the trie's order.
	byKeyword [][]*rule
	all       []*rule
	everyRule allowlist
}

var loadRules = sync.OnceValues(func() (*ruleSet, error) {
	var file struct {
		Allowlist allowlist
		Rules     []*rule
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		return nil, err
	}
	set := &ruleSet{everyRule: file.Allowlist, all: slices.Concat(file.Rules, conversationRules)}
	set.everyRule.compile()
	var keywords []string
	for _, r := range set.all {
		for _, keyword := range r.Keywords {
			at := slices.Index(keywords, strings.ToLower(keyword))
			if at < 0 {
				at, keywords, set.byKeyword = len(keywords), append(keywords, strings.ToLower(keyword)), append(set.byKeyword, nil)
			}
			set.byKeyword[at] = append(set.byKeyword[at], r)
		}
	}
	set.keywords = ahocorasick.NewTrieBuilder().AddStrings(keywords).Build()
	return set, nil
})

// Two parts of gitleaks's patterns are changed. The name before a keyword makes matching
// ten times slower, and is found by hand instead. And in prose, any punctuation may end a secret.
var adapt = strings.NewReplacer(`[\w.-]{0,50}?`, "", `(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w(\[=+/-]|$)`)

func (r *rule) compiled() *regexp.Regexp {
	r.compile.Do(func() {
		r.pattern = regexp.MustCompile(adapt.Replace(r.Regex))
		for i := range r.Allowlists {
			r.Allowlists[i].compile()
		}
	})
	return r.pattern
}

func (a *allowlist) compile() {
	for _, expression := range a.Regexes {
		a.patterns = append(a.patterns, regexp.MustCompile(expression))
	}
}

// allows ignores a list that holds only for certain files, since a message is in none.
func (a *allowlist) allows(secret, match, line string) bool {
	if strings.EqualFold(a.Condition, "and") {
		return false
	}
	target := secret
	switch a.RegexTarget {
	case "match":
		target = match
	case "line":
		target = line
	}
	lower := strings.ToLower(secret)
	return slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) }) ||
		slices.ContainsFunc(a.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(target) })
}
