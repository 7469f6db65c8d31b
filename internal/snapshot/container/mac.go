package container

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"

	"github.com/moby/moby/client/pkg/versions"
)

// The API has a MAC address for each network from the first of these versions on, and one for the whole container up to the second.
const (
	firstWithEndpointMAC = "1.44"
	lastWithContainerMAC = "1.51"
)

// withChosenMAC asks an earlier version of the API for the address that the user chose. Later ones show only the address in use.
func (cl *Client) withChosenMAC(ctx context.Context, c *Info) (*Info, error) {
	if len(c.networks()) == 0 || versions.LessThanOrEqualTo(cl.api.ClientVersion(), lastWithContainerMAC) {
		return c, nil
	}
	address := fmt.Sprintf("http://engine/v%s/containers/%s/json", lastWithContainerMAC, c.ID)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := cl.raw.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	// An engine that has dropped that version answers with an error, which has no address.
	var earlier Info
	_ = json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&earlier)
	if earlier.Config.MacAddress == "" {
		return c, nil
	}
	var reply object
	if err := json.Unmarshal(c.Raw, &reply); err != nil {
		return nil, err
	}
	reply["AskedMacAddress"] = encode(earlier.Config.MacAddress)
	return Parse(encode(reply))
}

// keepChosenMACs puts the addresses that the user chose into a request to create a container, and no other.
// A generated one that is pinned can collide with that of the next container to get the old IP address.
func (cl *Client) keepChosenMACs(original *Info, body object, first, others map[string]object) {
	delete(body, "MacAddress")
	chosen := cmp.Or(original.AskedMacAddress, original.Config.MacAddress)
	if original.derivesFromItsIP(chosen) {
		chosen = ""
	}
	if versions.LessThan(cl.api.ClientVersion(), firstWithEndpointMAC) {
		if chosen != "" {
			body["MacAddress"] = encode(chosen)
		}
		return
	}
	all := maps.Clone(others)
	maps.Copy(all, first)
	for name, endpoint := range all {
		inUse := decodeString(original.NetworkSettings.Networks[name]["MacAddress"])
		if _, isFirst := first[name]; isFirst && chosen != "" {
			endpoint["MacAddress"] = encode(chosen)
		} else if isUniversal(inUse) {
			endpoint["MacAddress"] = encode(inUse)
		}
	}
}

// derivesFromItsIP knows the addresses that Docker made up to version 27: 02:42, and then an IPv4 address that it handed out.
func (c *Info) derivesFromItsIP(mac string) bool {
	for _, endpoint := range c.NetworkSettings.Networks {
		ip := net.ParseIP(decodeString(endpoint["IPAddress"])).To4()
		derived := append(net.HardwareAddr{0x02, 0x42}, ip...)
		if canonical(endpoint["IPAMConfig"]) == "" && strings.EqualFold(mac, derived.String()) {
			return true
		}
	}
	return false
}

// isUniversal reports whether an address lacks the bit for local use, which every generated one has.
func isUniversal(mac string) bool {
	address, err := net.ParseMAC(mac)
	return err == nil && address[0]&0x02 == 0
}

func decodeString(value json.RawMessage) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}
