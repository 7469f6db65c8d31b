package redact

import (
	"slices"
	"strings"
)

// suspicion is how strongly its place says that a value is a secret. The stronger, the less the value has to show.
type suspicion int

const (
	unsuspected suspicion = iota
	// maybeKey is for names such as key and auth, which have many meanings. The value must be long and random.
	maybeKey
	// likelyToken is for what a machine issues. The value must be random.
	likelyToken
	// likelyPassword is for what a person may choose. The value must be more than plain words.
	likelyPassword
	// surelyPassword is for places that hold nothing else, such as a URL's password. Only a placeholder stays.
	surelyPassword
)

// These lists have a space on either side of each word.
const (
	// secretKeys are the kinds of key that are secret, and plainKeys those that are not.
	secretKeys = " api access secret private priv app application auth client consumer master signing encryption license licence" +
		" account admin service subscription deploy shared session write "
	plainKeys = " public pub publishable cache sort primary foreign partition row object idempotency map index lookup dedup" +
		" routing group unique hash query translation issue project host "
	// plainTokens mark a place in a list or a text.
	plainTokens = " page next continuation pagination cursor sync cancellation resume "
	// sameThing are last words that do not change what a name stands for.
	sameThing = " value val base b hex raw str string plain text data prod production dev staging live old new v "
	// aboutIt are last words of names for a fact about a secret.
	aboutIt = " id ids name names file path dir url uri endpoint type kind count length len size limit usage ref arn version" +
		" prefix pattern regex fingerprint hash sha digest checksum commit branch field label error at "
)

func among(list, word string) bool {
	for at := indexFrom(list, word, 0); word != "" && at >= 0; at = indexFrom(list, word, at+1) {
		if list[at-1] == ' ' && list[at+len(word)] == ' ' {
			return true
		}
	}
	return false
}

// suspicionOf judges a name by its last word that matters: db_password is a password, and password_file is not.
func suspicionOf(name string) suspicion {
	words := slices.AppendSeq(make([]string, 0, 8), wordsOf(name))
	for len(words) > 1 && among(sameThing, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || among(aboutIt, words[len(words)-1]) {
		return unsuspected
	}
	if level := suspicionOfLast(words); level != unsuspected {
		return level
	}
	for count := len(words) - 1; count > 0; count-- {
		if suspicionOfLast(words[:count]) >= likelyToken {
			return maybeKey
		}
	}
	return unsuspected
}

func suspicionOfLast(words []string) suspicion {
	last, before := words[len(words)-1], ""
	if !strings.HasSuffix(last, "ss") {
		last = strings.TrimSuffix(last, "s")
	}
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(last, ending) })
	}
	switch {
	case endsIn("password", "passwd", "passphrase", "passcode", "secret", "requirepass", "storepass", "keypass", "sshpass"),
		among(" pwd pw pass psk ", last):
		return likelyPassword
	case endsIn("token") && !among(plainTokens, before), endsIn("credential"), among(" authorization bearer cred ", last):
		return likelyToken
	case last == "key" && among(secretKeys, before), endsIn("key") && among(secretKeys, strings.TrimSuffix(last, "key")):
		return likelyToken
	case last == "key" && !among(plainKeys, before), among(" auth oauth sig signature salt pepper pat ", last):
		return maybeKey
	}
	return unsuspected
}
