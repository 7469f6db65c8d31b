package blame

import (
	"context"

	"egg-checkpoint/internal/text"
)

// trailer matches a line of a commit's message that says who or what took part, and not why.
var trailer = text.LazyRegexp(`(?m)^(?:[A-Za-z]+(?:-[A-Za-z]+)+: .*|\W*Generated with .*|-{3,})(?:\n|\z)`)

// Reason returns the body of a commit's message, without its trailers. Of a long one it returns what a story quotes.
func (c Checkout) Reason(ctx context.Context, sha string, topic Topic) (string, error) {
	body, err := c.runBounded(ctx, "show", "--no-patch", "--format=%b", sha)
	return topic.excerpt(trailer().ReplaceAllString(body, "")), err
}
