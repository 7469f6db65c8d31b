package serve

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
)

// receive stores all of a delivery in one commit, or none of it.
func (s *Server) receive(ctx context.Context, x *exchange, to share) error {
	if !x.grant.writes {
		err := refuse(http.StatusForbidden, api.CodeForbidden, "this token may not write")
		return fault.WithNext(err, "Add the word `write` to its line in the server's token file.")
	}
	// The body waits outside memory until it is whole, so a slow sender holds no room.
	body := &overflow{folder: s.config.CacheDir}
	defer body.Close()
	err := readBody(x, body)
	if err != nil {
		return err
	}
	if x.room.deliveredBytes.Acquire(ctx, body.size) != nil {
		return context.Cause(ctx)
	}
	defer x.room.deliveredBytes.Release(body.size)
	additions, err := parseDelivery(body.section(0, body.size), to.scope)
	if err != nil {
		return err
	}
	added, err := to.add(ctx, additions)
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", x.store, err)
	}
	receipt, status := api.Receipt{Added: added}, http.StatusOK
	for _, addition := range additions {
		if !slices.Contains(added, addition.Summary.ID) {
			receipt.AlreadyStored = append(receipt.AlreadyStored, addition.Summary.ID)
		}
	}
	if len(added) > 0 {
		status = http.StatusCreated
	}
	return reply(x, status, api.Envelope[api.Receipt]{Success: true, Message: "OK", Data: &receipt})
}

func readBody(x *exchange, into *overflow) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, api.CodeTooLarge, "the body is %w", disk.TooLarge(api.MaxDelivery))
	if x.request.ContentLength > api.MaxDelivery {
		return tooLarge
	}
	connection := http.NewResponseController(x.writer)
	_ = connection.SetReadDeadline(time.Now().Add(transferTimeout))
	_, err := io.Copy(into, io.LimitReader(x.request.Body, api.MaxDelivery+1))
	if err != nil {
		// This is not "invalid", on which a client sets its checkpoint aside: the same body may arrive next time.
		return refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "the body was not received whole: %w", err)
	}
	if into.size > api.MaxDelivery {
		return tooLarge
	}
	_ = connection.SetReadDeadline(time.Time{})
	return nil
}

func parseDelivery(received *io.SectionReader, scope store.Scope) (additions []store.Addition, err error) {
	body := make([]byte, received.Size())
	_, err = io.ReadFull(received, body)
	if err != nil {
		return nil, err
	}
	var delivery api.Delivery
	err = checkpoint.Decode(body, &delivery)
	if count := len(delivery.Checkpoints); err == nil && (count == 0 || count > api.MaxDeliveryCount) {
		err = fmt.Errorf(`send {"checkpoints": [...]} with 1 to %d checkpoints`, api.MaxDeliveryCount)
	}
	if err != nil {
		return nil, fault.Usagef("invalid body: %w", err)
	}
	for i, sent := range delivery.Checkpoints {
		addition, err := accept(sent, scope)
		if err != nil {
			return nil, fault.Usagef("invalid checkpoint %d: %w", i+1, err)
		}
		if !scope.Sees(addition.Summary.Repo) {
			own := slices.DeleteFunc(slices.Clone(scope), func(repo string) bool { return repo == "" })
			return nil, refuse(http.StatusForbidden, api.CodeForbidden,
				"this token may write only checkpoints whose repo is %s", strings.Join(own, " or "))
		}
		additions = append(additions, addition)
	}
	return additions, nil
}
