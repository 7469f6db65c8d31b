package cost

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
)

// modelID matches a provider's prefix, the family and version in either order, and what providers add after them.
var modelID = sync.OnceValue(func() *regexp.Regexp {
	const version = `(\d{1,2})(?:[-.](\d{1,2}))?`
	return regexp.MustCompile(`^(?:.*[/.])?claude-(?:` + version + `-([a-z]+)|([a-z]+)-` + version + `)` +
		`(?:-latest|-\d{8})?(?:-1m(?:-internal)?|-x?high)?(?:-v\d+(?::\d+)?)?(?:@(?:\d{8}|latest|default))?(?:\[\w+\])?$`)
})

// CanonicalModel reduces the many spellings of a Claude model to its family and version.
// Any other id is only lower-cased, so that it can never pass for a similar model.
func CanonicalModel(model string) string {
	model = strings.ToLower(strings.TrimSpace(model))
	if !strings.Contains(model, "claude-") {
		return model
	}
	parts := modelID().FindStringSubmatch(model)
	if parts == nil {
		return model
	}
	version, minor, family := parts[1]+parts[5], parts[2]+parts[6], parts[3]+parts[4]
	beforeFour := len(version) == 1 && version < "4"
	if minor != "" && minor != "0" {
		version += "-" + minor
	}
	if beforeFour {
		return "claude-" + version + "-" + family
	}
	return "claude-" + family + "-" + version
}

// sellers are the prefixes of an id that leave it the maker's own model at the maker's price. One such as ollama/ does not.
var sellers = []string{"openai", "google", "models", "x-ai", "xai", "mistral", "mistralai", "moonshotai", "z-ai", "zai", "minimax"}

// splitMode reads a name such as gpt-5.5-fast as a listed model in a mode. Any other name comes back as it is.
func splitMode(name string) (model, mode string) {
	for _, tier := range []string{"fast", "priority", "flex", "ultrafast"} {
		if rest, found := strings.CutSuffix(name, "-"+tier); found && len(rowsOf(CanonicalModel(rest))) > 0 {
			return CanonicalModel(rest), checkpoint.ModeOf(tier)
		}
	}
	return name, ""
}

// Codex has approvals reviewed under this name. OpenAI chooses the model behind it and publishes no price, so nobody could add one.
// It is a gap in a total, where an unpriced model would fail every budget.
const (
	reviewModel = "codex-auto-review"
	reviewGap   = "Codex's reviews of approvals, which have no published price"
)

// rowsOf returns the shipped prices of a canonical name. A dated release without a price of its own costs what its model does.
func rowsOf(name string) []row {
	if seller, rest, found := strings.Cut(name, "/"); found && slices.Contains(sellers, seller) {
		name = rest
	}
	if _, rest, onBedrock := strings.Cut(name, "openai.gpt-"); onBedrock {
		name = "gpt-" + rest
	}
	if strings.HasSuffix(name, "-free") || strings.HasSuffix(name, ":free") {
		return []row{{}}
	}
	rows := shippedRows(name)
	dateAt := len(name) - len(time.DateOnly)
	if len(rows) == 0 && dateAt > 1 && name[dateAt-1] == '-' && parseDate(name[dateAt:]) != 0 {
		return shippedRows(name[:dateAt-1])
	}
	return rows
}
