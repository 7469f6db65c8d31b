package redact

import (
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/internal/text"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// vendorRule describes the tokens of one vendor, in the form that gitleaks gives its rules. Its own scanner would slow
// the start of every command and run each pattern over whole texts. Here a pattern is compiled when its keyword is first
// seen by a long word, and runs only there.
type vendorRule struct {
	ID, Regex string
	Keywords  []string

	pattern func() *text.Regexp
}

// moreVendors has tokens that gitleaks lacks, or knows at one length only: a session often shows a token cut short.
var moreVendors = []*vendorRule{
	{ID: "github-token", Keywords: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, Regex: `gh[pousr]_[A-Za-z0-9]{20,}`},
	{ID: "github-token", Keywords: []string{"github_pat_"}, Regex: `github_pat_\w{30,}`},
	{ID: "anthropic-token", Keywords: []string{"sk-ant-"}, Regex: `sk-ant-[a-z]+\d\d-[\w-]{20,}`},
	{ID: "api-key", Keywords: []string{"sk-"}, Regex: `\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})`},
	{ID: "api-key", Keywords: []string{"gsk_", "xai-", "r8_", "hf_"}, Regex: `\b(?:gsk_|xai-|r8_|hf_)[A-Za-z0-9]{32,}`},
	{ID: "stripe-webhook-secret", Keywords: []string{"whsec_"}, Regex: `whsec_[A-Za-z0-9+/=]{24,}`},
	{ID: "google-oauth-secret", Keywords: []string{"ya29.", "gocspx-"}, Regex: `(?:ya29\.|GOCSPX-)[\w.-]{24,}`},
	{ID: "docker-token", Keywords: []string{"dckr_"}, Regex: `dckr_[po]at_[\w-]{20,}`},
	{ID: "supabase-token", Keywords: []string{"sbp_", "sb_secret_"}, Regex: `\b(?:sbp_|sb_secret_)[\w-]{28,}`},
	{ID: "tailscale-key", Keywords: []string{"tskey-"}, Regex: `tskey-[a-z]+-[A-Za-z0-9-]{24,}`},
	{ID: "discord-webhook", Keywords: []string{"/api/webhooks/"}, Regex: `/api/webhooks/\d{15,}/([\w-]{40,})`},
	{ID: "telegram-bot-token", Keywords: []string{":aa"}, Regex: `\d{8,}:AA[\w-]{32,}`},
	{ID: "jwt", Keywords: []string{"eyj"}, Regex: `eyJ[\w-]{10,}={0,2}\.[\w-]{16,}={0,2}\.[\w.+/-]*=*`},
	{ID: "twilio-api-key", Keywords: []string{"sk"}, Regex: `\bSK[[:xdigit:]]{32}\b`},
	{ID: "sourcegraph-access-token", Keywords: []string{"sgp_"}, Regex: `\bsgp_\w{40,}`},
}

// replaced are the rules of gitleaks that take harmless text or miss a secret, and that this package has its own for.
const replaced = " generic-api-key private-key kubernetes-secret-yaml curl-auth-header curl-auth-user hashicorp-tf-password" +
	" nuget-config-password jwt jwt-base64 twilio-api-key sourcegraph-access-token freemius-secret-key "

type vendorIndex struct {
	keywords *ahocorasick.Trie
	// byKeyword has the rules of each keyword, in the trie's order.
	byKeyword [][]*vendorRule
}

// Two parts of gitleaks's patterns are changed. The name before a keyword makes matching ten times slower,
// and is not needed. And in prose, any punctuation may end a secret.
var adapt = strings.NewReplacer(`[\w.-]{0,50}?`, "", `(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w(\[=+-]|$)`)

func vendorRules() []*vendorRule {
	var file struct{ Rules []*vendorRule }
	err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file)
	if err != nil {
		panic("the built-in rules for secrets do not parse: " + err.Error())
	}
	rules := slices.DeleteFunc(file.Rules, func(rule *vendorRule) bool { return rule.Regex == "" || among(replaced, rule.ID) })
	for _, rule := range moreVendors {
		rules = append(rules, new(*rule))
	}
	for _, rule := range rules {
		rule.pattern = text.LazyRegexp(adapt.Replace(rule.Regex))
	}
	return rules
}

var loadVendors = sync.OnceValue(func() *vendorIndex {
	index := &vendorIndex{}
	var keywords []string
	for _, rule := range vendorRules() {
		for _, keyword := range rule.Keywords {
			at := slices.Index(keywords, strings.ToLower(keyword))
			if at < 0 {
				at = len(keywords)
				keywords = append(keywords, strings.ToLower(keyword))
				index.byKeyword = append(index.byKeyword, nil)
			}
			index.byKeyword[at] = append(index.byKeyword[at], rule)
		}
	}
	index.keywords = ahocorasick.NewTrieBuilder().AddStrings(keywords).Build()
	return index
})

// rulesFor returns the rules that have a keyword in the text.
func (index *vendorIndex) rulesFor(text string) (rules []*vendorRule) {
	var room [256]byte
	lower := append(room[:0], text...)
	for i, b := range lower {
		if isUpper(b) {
			lower[i] = b | 0x20
		}
	}
	index.keywords.Walk(lower, func(_, _, keyword int64) bool {
		for _, rule := range index.byKeyword[keyword] {
			if !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
		return true
	})
	return rules
}

// nameReach is how far before a token a rule may need the vendor's name.
const nameReach = 48

// vendorTokens takes the tokens in the long word at these bounds.
func (s *search) vendorTokens(wordStart, wordEnd int) {
	from := max(wordStart-nameReach, 0)
	// The address of a webhook has an @ in it, which ends a word.
	to := wordEnd
	if strings.HasPrefix(s.text[to:], "@") {
		to = tokenBytes.end(s.text, to+1)
	}
	window := upTo(s.text, to, 1)[from:]
	for _, rule := range loadVendors().rulesFor(window) {
		// A match inside the tail of an earlier one was judged with it.
		judged := 0
		for _, match := range rule.pattern().FindAllStringSubmatchIndex(window, -1) {
			start, end := secretIn(match)
			if from+end <= judged {
				continue
			}
			start, end = from+start, tokenTail.end(s.text, from+end)
			judged = end
			if end > wordStart && rule.isToken(s.text[start:end]) {
				s.add(start, end, rule.ID)
			}
		}
	}
}

// tokenTail is what a token that is longer than its rule expects goes on with.
var tokenTail = setOf(lettersAndDigits + "_-")

// secretIn is the first group that matched, else the whole match. A few rules group a short part and mean the whole.
func secretIn(match []int) (start, end int) {
	for group := 2; group < len(match); group += 2 {
		if match[group+1]-match[group] >= 12 {
			return match[group], match[group+1]
		}
	}
	return match[0], match[1]
}

// isToken tells a token from a name that fits its pattern, and from one whose random part was crossed out.
// A long prefix of the vendor's own is proof enough.
func (rule *vendorRule) isToken(match string) bool {
	if strings.Contains(strings.ToLower(match), "xxxxxxxx") {
		return false
	}
	isPrefix := func(keyword string) bool { return len(keyword) >= 4 && hasPrefixFold(match, keyword) }
	return looksRandom(match) || slices.ContainsFunc(rule.Keywords, isPrefix) && !isPlaceholder(match)
}
