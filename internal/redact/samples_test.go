package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"

	"egg-checkpoint/internal/testkit"
)

// maker makes up a secret as the test runs, so that no scanner takes this file for a leak.
type maker func(*rand.Rand) string

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
	upper     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func drawn(alphabet string, length int) maker {
	return func(random *rand.Rand) string {
		secret := make([]byte, length)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(secret)
	}
}

func base62(length int) maker { return drawn(lettersAndDigits, length) }

// shaped fills each %s of a form.
func shaped(form string, parts ...maker) maker {
	return func(random *rand.Rand) string {
		secret := form
		for _, part := range parts {
			secret = strings.Replace(secret, "%s", part(random), 1)
		}
		return secret
	}
}

func oneOf(makers ...maker) maker {
	return func(random *rand.Rand) string { return makers[random.IntN(len(makers))](random) }
}

func encoded(inner maker) maker {
	return func(random *rand.Rand) string { return base64.StdEncoding.EncodeToString([]byte(inner(random))) }
}

func wrapped(inner maker, width int) maker {
	return func(random *rand.Rand) string {
		var lines []string
		for rest := inner(random); rest != ""; rest = rest[min(width, len(rest)):] {
			lines = append(lines, rest[:min(width, len(rest))])
		}
		return strings.Join(lines, "\n")
	}
}

func keyLines(length int) maker { return wrapped(drawn(lettersAndDigits+"+/", length), 64) }

func armour(edge, kind string) string { return "-----" + edge + " " + kind + "PRIVATE" + " KEY-----" }

var (
	uuidToken = shaped("%s-%s-4%s-a%s-%s", drawn(hexDigits, 8),
		drawn(hexDigits, 4), drawn(hexDigits, 3), drawn(hexDigits, 3), drawn(hexDigits, 12))
	key = oneOf(base62(20), base62(40), drawn(hexDigits, 32), drawn(hexDigits, 64), drawn(lettersAndDigits+"-_", 43),
		shaped("%s=", drawn(lettersAndDigits+"+/", 43)), drawn(upper+digits, 24), drawn("abcdefghijklmnopqrstuvwxyz"+digits, 25))
	token    = oneOf(key, key, key, uuidToken, shaped("shop_live_%s", base62(24)))
	password = oneOf(base62(12), base62(20), drawn(lettersAndDigits+"!@#$%^&*", 16), drawn(lettersAndDigits+"!#%*+-=?^_~()", 20),
		shaped("Winter%s!", drawn(digits, 4)), shaped("tr0ub4dor%s", drawn(digits, 2)))
	inURL   = maker(func(random *rand.Rand) string { return url.QueryEscape(password(random)) })
	jwt     = shaped("ey"+"JhbGciOiJIUzI1NiJ9.ey"+"J%s.%s", base62(90), drawn(lettersAndDigits+"-_", 43))
	keyFile = shaped(armour("BEGIN", "")+"\n%s\n"+armour("END", "")+"\n", keyLines(640))
	vendor  = oneOf(jwt, shaped("gh"+"p_%s", base62(36)), shaped("github"+"_pat_%s_%s", base62(22), base62(59)),
		shaped("AK"+"IA%s", drawn(upper+"234567", 16)), shaped("sk-"+"ant-api03-%sAA", drawn(lettersAndDigits+"-_", 93)),
		shaped("sk-"+"proj-%s", drawn(lettersAndDigits+"-_", 120)), shaped("sk"+"_live_%s", base62(24)), shaped("gl"+"pat-%s", base62(26)),
		shaped("xo"+"xb-%s-%s-%s", drawn(digits, 12), drawn(digits, 13), base62(24)), shaped("AI"+"za%s", drawn(lettersAndDigits+"-_", 35)),
		shaped("np"+"m_%s", base62(36)), shaped("S"+"G.%s.%s", base62(22), base62(43)), shaped("h"+"f_%s", base62(34)),
		shaped("wh"+"sec_%s", base62(32)), shaped("do"+"p_v1_%s", drawn(hexDigits, 64)), shaped("%s:A"+"A%s", drawn(digits, 10), base62(33)))
)

// planted has the places where sessions hold secrets. In a form, @@ stands for the secret.
var planted = []struct {
	make  maker
	forms []string
}{
	{vendor, []string{"@@", "Use @@, please.", "(@@)", "x=@@&y=1", "`@@`", "echo @@ | tool login", "['@@']"}},
	{token, []string{
		"API_KEY=@@", `export SERVICE_TOKEN="@@"`, "AWS_SECRET_ACCESS_KEY=@@ aws s3 ls", "aws_secret_access_key = @@", "ENV NPM_TOKEN @@",
		`{"api_key": "@@"}`, `{"accessToken":"@@","expires":3600}`, `const apiKey = '@@';`, `token := "@@"`, `'client_secret' => '@@',`,
		`api_key: str = "@@"`, `var authToken string = "@@"`, `secret := []byte("@@")`, `SECRET_KEY_BASE: @@`, `config["api_key"] = "@@"`,
		"api_key:\n  @@", "api_key: |\n  @@", "client_secret: >-\n  @@", "API_TOKEN = (\n    \"@@\"\n)", "<apiKey>@@</apiKey>",
		"- name: API_TOKEN\n  value: @@", `{"name": "API_TOKEN", "value": "@@"}`, "{\n  \"name\": \"API_TOKEN\",\n  \"value\": \"@@\"\n}",
		`<add key="ApiKey" value="@@" />`, `os.Setenv("API_TOKEN", "@@")`, `client.setApiKey("@@")`, "API_TOKEN=${API_TOKEN:-@@}",
		"> Authorization: Bearer @@", `curl -H "Authorization: token @@" host`, `curl -H 'X-Api-Key: @@' host`, "PRIVATE-TOKEN: @@",
		`{"Authorization": "Basic @@"}`, "Cookie: theme=dark; sid=@@; lang=en", "Set-Cookie: session=@@; Path=/; HttpOnly",
		"https://host/v1?access_token=@@&page=2", "deploy --token @@ --yes", "deploy --api-key=@@", "//registry/:_authToken=@@",
		"My API key is @@.", "**Token:** `@@`", "gh secret set DEPLOY --body @@",
		`api_key <- "@@"`, `char api_key[] = "@@";`, "variable \"api_token\" {\n  default = \"@@\"\n}", "vault login @@", "SECRET：@@",
		"<key>API_KEY</key>\n<string>@@</string>", `<meta name="csrf-token" content="@@">`, "-Dsonar.login=@@", "next=token%3D@@",
		`jwt.sign({id: 1, a: 2}, "@@")`, "API key:\n\n```\n@@\n```", "Your token is:\n\n    @@", "args:\n  - --token\n  - @@",
		"Here is the token for staging: @@", "connect.sid=@@", "PHPSESSID=@@", "echo @@ | gh auth login --with-token",
		"Unseal Key 1: @@", `~ client_secret = "old" -> "@@"`, "aws ssm put-parameter --type SecureString --value @@",
		`createHmac('sha256', '@@')`,
	}},
	{key, []string{
		"STRIPE_KEY=@@", "key: @@", `{"auths": {"host": {"auth": "@@"}}}`, "https://host/blob?sv=2022&sig=@@", "client-key-data: @@",
		"AccountName=shop;AccountKey=@@;EndpointSuffix=host", "aws configure set aws_secret_access_key @@", "TOKEN_FOR_CI=@@",
		`{"kty": "EC", "crv": "P-256", "d": "@@"}`, "| api_token | @@ |", "ada,AK" + "IAQ7ZJ2XW5KDVB3HMT,@@",
	}},
	{base62(40), []string{"git clone https://@@@host/a/b", "curl -u @@: host"}},
	{inURL, []string{"postgres://app:@@@db:5432/shop", `"redis://:@@@cache"`, "DATABASE_URL=mongodb+srv://app:@@@db/shop?w=1"}},
	{base62(14), []string{"sqlplus app/@@@db"}},
	{password, []string{
		"DB_PASSWORD=@@", "PGPASSWORD='@@' psql", "db:\n  password: @@", `  password: "@@"`, "POSTGRES_PASSWORD: @@", `{"password": "@@"}`,
		"spring.datasource.password=@@", "password = @@", `connect(user="app", password="@@")`, "SMTP_PASS=@@", "JWT_SECRET=@@",
		"Server=db;User Id=app;Password=@@;Encrypt=true", "<password>@@</password>", "The password is @@", "- name: DB_PASSWORD\n  value: '@@'",
		"docker login --password '@@' -u app", "docker login -u app -p '@@' host", "mysql -uroot -p'@@' shop", "redis-cli -h db -a '@@'",
		"sshpass -p '@@' ssh host", "curl -s \\\n  -u 'app:@@' host", "machine host\nlogin deploy\npassword @@", "db:5432:shop:app:@@",
		"CREATE USER app WITH PASSWORD '@@';", "CREATE USER 'app'@'%' IDENTIFIED BY '@@';", "--from-literal=password='@@'",
		`os.getenv("DB_PASSWORD", "@@")`, `const password = process.env.DB_PASSWORD || "@@"`, `sql.Open("mysql", "app:@@@tcp(db:3306)/shop")`,
		"echo '@@' | sudo -S ls", "echo 'app:@@' | chpasswd", "printf '%s' '@@' | docker login --password-stdin", `auth=("app", "@@")`,
		`req.SetBasicAuth(user, "@@")`, `smtp.login("app", "@@")`, "ldapsearch -D cn=a -w '@@'", "zip -P '@@' a.zip", `db_pw = "@@"`,
		`ConvertTo-SecureString "@@" -AsPlainText`, `page.fill('#password', '@@')`, `psk="@@"`, `PASSCODE="@@"`,
		"my password for the db is @@", `storePassword "@@"`, "smbclient //host/share -U 'ada%@@'", "rabbitmqctl add_user app '@@'",
		"7z a -p'@@' a.7z", `bcrypt.hash("@@", 10)`, `DriverManager.getConnection(url, "app", "@@")`, `user.set_password("@@")`,
		`mysqli_connect("db", "app", "@@", "shop")`, "A temporary password is generated for root@localhost: @@", "masterauth @@",
		`new NetworkCredential("ada", "@@")`, `page.getByLabel('Password').fill('@@')`, "net user ada @@ /add",
	}},
	{encoded(password), []string{
		"apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\ndata:\n  dsn: @@\n---\nkind: Pod",
		"items:\n- apiVersion: v1\n  data:\n    dsn: @@\n  kind: Secret\n- kind: Pod",
		`{"apiVersion": "v1", "data": {"dsn": "@@"}, "kind": "Secret"}`,
		"{\n  \"data\": {\n    \"dsn\": \"@@\"\n  },\n  \"kind\": \"Secret\"\n}",
	}},
	{oneOf(encoded(vendor), encoded(keyFile), encoded(shaped(`{"password": "%s"}`, password))), []string{"@@", "blob: @@"}},
	{wrapped(encoded(keyFile), 76), []string{"$ base64 id\n@@\n$ ls"}},
	{oneOf(keyLines(120), keyLines(1600), keyLines(20_000)), []string{
		armour("BEGIN", "RSA ") + "\n@@\n" + armour("END", "RSA "), armour("BEGIN", "OPENSSH ") + "\n@@", "@@\n" + armour("END", "EC "),
		armour("BEGIN", "RSA ") + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n@@\n" + armour("END", "RSA "),
	}},
}

func eachLine(prefix func(number int) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = prefix(i+98) + lines[i]
		}
		return strings.Join(lines, "\n")
	}
}

func inJSON(text string) string {
	return string(testkit.Must(json.Marshal(map[string]string{"stdout": "$ cat file\n" + text + "\n"})))
}

var numbered = eachLine(func(number int) string { return fmt.Sprintf("%6d→", number) })

// showings are the ways in which a session shows a file.
var showings = map[string]func(string) string{
	"as it is":         func(text string) string { return text },
	"with arrows":      numbered,
	"with tabs":        eachLine(func(number int) string { return fmt.Sprintf("%6d\t", number) }),
	"by grep":          eachLine(func(number int) string { return fmt.Sprintf("deploy/prod.yaml-%d-", number) }),
	"added in a diff":  eachLine(func(int) string { return "+" }),
	"gone from a diff": eachLine(func(int) string { return "-" }),
	"in colour":        eachLine(func(int) string { return "\x1b[32m" }),
	"from Windows":     func(text string) string { return strings.ReplaceAll(text+"\n", "\n", "\r\n") },
	"in JSON":          inJSON,
	"in JSON twice":    func(text string) string { return inJSON(inJSON(text)) },
	"numbered in JSON": func(text string) string { return inJSON(numbered(text)) },
}
