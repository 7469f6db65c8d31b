package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

// setting is a command or a file format with a fixed place for a secret, and no telling name just before it.
type setting struct {
	// cue is where the pattern starts. It runs only if needs follows, which is far cheaper to find out.
	cue, needs string
	level      suspicion
	// pattern is matched from the cue on, and ends where the secret starts.
	pattern func() *text.Regexp
}

// arguments is a part of one command, which may be continued over lines.
const arguments = `(?:[^\n|;&]|\\\r?\n)*?`

// secondArgument leads to the second argument of a call, if that is a string.
const secondArgument = `\((?:[^,(){}\n]+|\{[^{}\n]*\}), *["']`

// thirdArgument leads to the third.
const thirdArgument = `\((?:[^,(){}\n]+, *){2}["']`

var settings = []setting{
	{"mysql", " -p", surelyPassword, text.LazyRegexp(`^mysql\w*` + arguments + ` -p`)},
	{"mariadb", " -p", surelyPassword, text.LazyRegexp(`^mariadb[\w-]*` + arguments + ` -p`)},
	{"mongo", " -p", surelyPassword, text.LazyRegexp(`^mongo(?:sh|dump|restore|export|import)(?: ` + arguments + `)? -p +`)},
	{"sqlcmd", " -P", surelyPassword, text.LazyRegexp(`^sqlcmd` + arguments + ` -P +`)},
	{"redis-cli", " -a", surelyPassword, text.LazyRegexp(`^redis-cli` + arguments + ` -a +`)},
	{"sshpass", "-p", surelyPassword, text.LazyRegexp(`^sshpass +-p *`)},
	{"login ", " -p", likelyPassword, text.LazyRegexp(`^login(?: ` + arguments + `)? -p +`)},
	{"login ", "password", surelyPassword, text.LazyRegexp(`^login +\S+\s+(?:\S*\d(?:→|[:-]|\t) *|[+-])?password +`)},
	{"htpasswd", " -", surelyPassword, text.LazyRegexp(`^htpasswd +-\w*b\w* +(?:\S*[./]\S* +)?\w+ +`)},
	{"identified ", "BY", surelyPassword, text.LazyRegexp(`^IDENTIFIED (?:WITH \w+ )?BY +`)},
	{"' identified ", "by", surelyPassword, text.LazyRegexp(`^' identified (?:with \w+ )?by +`)},
	{"secret set ", " -", likelyPassword, text.LazyRegexp(`^secret set ` + arguments + ` (?:--body|--value|-b)[ =]`)},
	{"curl", "-u", surelyPassword, text.LazyRegexp(`^curl` + arguments + `\s(?:-u *|--user[ =])["']?[^\s:"']*:`)},
	{"curl", "-u", maybeKey, text.LazyRegexp(`^curl` + arguments + `\s(?:-u *|--user[ =])`)},
	{"ldap", " -w", surelyPassword, text.LazyRegexp(`^ldap[a-z]+ ` + arguments + `-w +`)},
	{"zip -", "P ", surelyPassword, text.LazyRegexp(`^zip (?:-\w+ )*-\w*P +`)},
	{"sqlplus ", "@", surelyPassword, text.LazyRegexp(`^sqlplus +(?:-\w+ +)*\w+/`)},
	{"securestring ", " -", surelyPassword, text.LazyRegexp(`^SecureString +(?:-(?:String|AsPlainText|Force) +)*`)},
	{"smbclient ", "%", surelyPassword, text.LazyRegexp(`^smbclient` + arguments + ` -U *[^\s%]+%`)},
	{"rabbitmqctl ", "_", surelyPassword, text.LazyRegexp(`^rabbitmqctl +(?:add_user|change_password) +\S+ +`)},
	{"7z ", " -p", surelyPassword, text.LazyRegexp(`^7z [a-z]` + arguments + ` -p`)},
	{"bcrypt.", "(", likelyPassword, text.LazyRegexp(`^bcrypt.(?:hash|compare)\w*\(b?["']`)},
	{"net user ", " /", likelyPassword, text.LazyRegexp(`^net user \S+ +`)},
	{"masterauth ", " ", likelyPassword, text.LazyRegexp(`^masterauth +`)},
	{"temporary password ", ": ", likelyPassword, text.LazyRegexp(`^temporary password is generated for \S+: `)},
	{"password", ").fill(", likelyPassword, text.LazyRegexp(`^(?i:password)\S{1,3}\)?\.fill\(["']`)},
	{"put-parameter ", "SecureString", likelyPassword, text.LazyRegexp(`^put-parameter` + arguments + ` --value[ =]`)},
	{"unseal key", ": ", likelyToken, text.LazyRegexp(`^Unseal Key \d+: `)},
	{"akia", "AKIA", maybeKey, text.LazyRegexp(`^AKIA[A-Z2-7]{16}["']?[,:\s]\s*["']?`)},
	{"vault login ", " ", likelyToken, text.LazyRegexp(`^vault login +`)},
	{"sonar.login=", "=", likelyToken, text.LazyRegexp(`^sonar.login=`)},
	{"sessid=", "=", likelyToken, text.LazyRegexp(`^\w+=`)},
	{"jsessionid=", "=", likelyToken, text.LazyRegexp(`^\w+=`)},
	{".sid=", "=", likelyToken, text.LazyRegexp(`^.\w+=`)},
	{"auth=(", ",", likelyPassword, text.LazyRegexp(`^auth=` + secondArgument)},
	{"basicauth(", ",", likelyPassword, text.LazyRegexp(`^\w+` + secondArgument)},
	{"login(", ",", likelyPassword, text.LazyRegexp(`^\w+` + secondArgument)},
	{"networkcredential(", ",", likelyPassword, text.LazyRegexp(`^\w+` + secondArgument)},
	{"createhmac(", ",", likelyPassword, text.LazyRegexp(`^\w+` + secondArgument)},
	{"getconnection(", ",", likelyPassword, text.LazyRegexp(`^\w+` + thirdArgument)},
	{"mysqli", "(", likelyPassword, text.LazyRegexp(`^mysqli(?:_connect)?` + thirdArgument)},
	{"jwt.", ",", likelyPassword, text.LazyRegexp(`^jwt.(?:sign|verify|encode|decode)` + secondArgument)},
	{"getenv(", ",", likelyPassword, text.LazyRegexp(`^getenv\(["']\w*(?:PASSWORD|SECRET)["'], *`)},
	{":5432:", ":", surelyPassword, text.LazyRegexp(`^:5432:[\w*-]+:[\w*.-]+:`)},
	{`"kty"`, `":`, maybeKey, text.LazyRegexp(`^"kty"[^{}]*?"[dk]": *`)},
}

func (rule setting) look(s *search, start, _ int) {
	near := upTo(s.text, start, 1000)[start:]
	if !strings.Contains(near, rule.needs) {
		return
	}
	match := rule.pattern().FindString(near)
	if match == "" {
		return
	}
	// Other names and values may lie between the cue and this secret, and still need their look.
	valuesEnd, kind := s.valuesEnd, "secret"
	if rule.level >= likelyPassword {
		kind = "password"
	}
	s.takeValue(start+len(strings.TrimRight(match, `"'`)), rule.level, kind)
	s.valuesEnd = valuesEnd
}

// secretReaders are words of commands that read a secret from their input.
var secretReaders = []string{"sudo -s", "chpasswd", "-stdin", "--with-token", "secret put "}

var echoedValue = text.LazyRegexp(`(?:echo(?: -n)?|printf(?: ['"]?%s\s?['"]?)?) +["']?(?:[a-z]+:)?(\S+?)["']? *\|[^|\n]*$`)

// pipedSecret takes what is echoed into the command that has a word of secretReaders here.
func (s *search) pipedSecret(reader, _ int) {
	from := max(reader-300, 0)
	before := s.text[from:reader]
	if !strings.Contains(before, "|") {
		return
	}
	match := echoedValue().FindStringSubmatchIndex(before)
	if match != nil && isSecret(before[match[2]:match[3]], likelyPassword) {
		s.add(from+match[2], from+match[3], "password")
	}
}

// urlCredentials takes the password of a URL, and a token that stands in place of its user.
func (s *search) urlCredentials(_, start int) {
	text := upTo(s.text, start, 2000)
	length := strings.IndexAny(text[start:], " \t\r\n\"'`")
	if length < 0 {
		length = len(text) - start
	}
	credentials := credentialsOf(text[start : start+length])
	user, password, _ := strings.Cut(credentials, ":")
	if len(user) >= 20 && isSecret(user, maybeKey) {
		s.add(start, start+len(user), "url-credentials")
	}
	if password != user && isSecret(password, surelyPassword) {
		s.add(start+len(user)+1, start+len(credentials), "url-credentials")
	}
}

var driverUser = text.LazyRegexp(`(?:^|[\s"'\x60=])[\w.-]+:([^\s"'\x60]+)$`)

// driverPassword takes the password of an address such as user:password@tcp(host), which has no scheme.
func (s *search) driverPassword(end, _ int) {
	match := driverUser().FindStringSubmatch(s.text[max(end-200, 0):end])
	if match != nil && isSecret(match[1], surelyPassword) {
		s.add(end-len(match[1]), end, "url-credentials")
	}
}

// hostAndPort starts an address in which a colon does not lead to a password.
var hostAndPort = text.LazyRegexp(`^(?:[^:]*[/?#]|[^:]*:(?:\d+|\$\{?\w+\}?|%[sd])[/?#,]|\[)`)

// credentialsOf returns what comes before the host of an address without its scheme.
// People leave signs such as @ and / in a password unescaped.
func credentialsOf(address string) string {
	first := strings.IndexByte(address, '@')
	if first < 0 || hostAndPort().MatchString(address[:first]) {
		return ""
	}
	authority, path, _ := strings.Cut(address[first:], "/")
	if !strings.ContainsAny(authority, ".:") && strings.Index(path, "@") > 0 {
		authority = address[first:]
	}
	return address[:first+strings.LastIndexByte(authority, '@')]
}

var (
	cookieHeader = text.LazyRegexp(`^["']?(?:[:=,] *| +)["']?[\w.-]+=`)
	cookieBytes  = setOf(lettersAndDigits + "_-.+/=~%:|!*$")
)

// cookies takes each random value of a Cookie or Set-Cookie header.
func (s *search) cookies(_, end int) {
	header := cookieHeader().FindString(upTo(s.text, end, 100)[end:])
	for start := end + len(header); header != ""; start += len(header) {
		valueEnd := cookieBytes.end(s.text, start)
		if valueEnd-start >= 12 && isSecret(s.text[start:valueEnd], likelyToken) {
			s.add(start, valueEnd, "cookie")
		}
		s.valuesEnd = max(s.valuesEnd, valueEnd)
		start = valueEnd
		header = nextCookie().FindString(upTo(s.text, start, 100)[start:])
	}
}

var nextCookie = text.LazyRegexp(`^` + hidden + `?; *[\w.-]+=`)
