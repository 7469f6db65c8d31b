package config

import (
	"strings"
	"testing"
)

func TestADatabaseIsNamedAndKeptWithoutItsPassword(t *testing.T) {
	for _, c := range []struct{ address, name, kept string }{
		{"postgres://egg:hunter2@db:5432/egg?sslmode=require", "postgres://db:5432/egg", "postgres://egg@db:5432/egg?sslmode=require"},
		{"postgresql://db/egg?Password=hunter2&user=egg", "postgresql://db/egg", "postgresql://db/egg?user=egg"},
		{"postgres://db/egg?%70assword=hunter2&sslpassword=hunter2", "postgres://db/egg", "postgres://db/egg"},
		{"postgres://egg:hunter2%40@[::1]:1,b:2/egg", "postgres://[::1]:1,b:2/egg", "postgres://egg@[::1]:1,b:2/egg"},
		{"postgres://egg:a@hunter2@db/egg", unreadableDatabase, unreadableDatabase},
		{"postgres://egg:a/hunter2@db/egg", unreadableDatabase, unreadableDatabase},
		{"postgres://egg:hunter2/egg", unreadableDatabase, unreadableDatabase},
		{"postgres://db/egg?password=a&hunter2", unreadableDatabase, unreadableDatabase},
		{"postgres://egg:hunter2@db/egg ", unreadableDatabase, unreadableDatabase},
	} {
		place := databasePlace(c.address)
		if place.Name != c.name || withoutPassword(c.address) != c.kept || (place.Err != nil) != (c.name == unreadableDatabase) {
			t.Errorf("%s is %+v, kept as %s", c.address, place, withoutPassword(c.address))
		}
	}
}

func FuzzPasswordOfADatabase(f *testing.F) {
	for _, seed := range []string{"", "@", "/", "?", "#", ":", "%", "%40", " ", "?a=", "@a/", "]", ","} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "hunter2"
		address := "postgres://egg:" + before + secret + after + "@db/egg"
		if shown := databasePlace(address).Name + withoutPassword(address); strings.Contains(shown, secret) {
			t.Errorf("%q is shown as %s", address, shown)
		}
	})
}
