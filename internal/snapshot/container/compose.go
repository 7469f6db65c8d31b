package container

import (
	"context"
	"strings"

	"github.com/moby/moby/client"
)

// projectLabel is on each container of a Compose project.
const projectLabel = "com.docker.compose.project"

// Sibling is another container of the same Compose project.
type Sibling struct {
	Name, Project string
	// SharesNetwork says that it has no network of its own, and uses that of the container that was asked about.
	SharesNetwork bool
}

// Siblings lists the rest of a container's Compose project, if it is in one.
func (cl *Client) Siblings(ctx context.Context, c *Info) (siblings []Sibling, err error) {
	project := c.Config.Labels[projectLabel]
	if project == "" {
		return nil, nil
	}
	list, err := cl.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", projectLabel)})
	for _, other := range list.Items {
		if other.Labels[projectLabel] != project || other.ID == c.ID || len(other.Names) == 0 {
			continue
		}
		mode := other.HostConfig.NetworkMode
		shares := mode == "container:"+c.ID || mode == "container:"+c.Name
		siblings = append(siblings, Sibling{strings.TrimPrefix(other.Names[0], "/"), project, shares})
	}
	return siblings, err
}
