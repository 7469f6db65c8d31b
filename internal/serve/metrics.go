package serve

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// meters are the server's Prometheus metrics.
type meters struct {
	set      *metrics.Set
	inFlight atomic.Int64
}

func newMeters() *meters {
	m := &meters{set: metrics.NewSet()}
	metrics.ExposeMetadata(true)
	m.set.NewGauge("egg_checkpoint_requests_in_flight", func() float64 { return float64(m.inFlight.Load()) })
	m.set.NewCounter(staleAnswers)
	return m
}

const staleAnswers = "egg_checkpoint_stale_answers_total"

var secondsBuckets = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

func (m *meters) served(route string, status int, took time.Duration) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`egg_checkpoint_requests_total{route=%q,status="%d"}`, route, status)).Inc()
	durations := fmt.Sprintf(`egg_checkpoint_request_duration_seconds{route=%q}`, route)
	m.set.GetOrCreatePrometheusHistogramExt(durations, secondsBuckets).Update(took.Seconds())
}

func (m *meters) refreshed(took time.Duration, failed bool) {
	m.set.GetOrCreateCounter(fmt.Sprintf(`egg_checkpoint_refreshes_total{failed="%t"}`, failed)).Inc()
	m.set.GetOrCreatePrometheusHistogramExt("egg_checkpoint_refresh_duration_seconds", secondsBuckets).Update(took.Seconds())
}

func (m *meters) servedStale() { m.set.GetOrCreateCounter(staleAnswers).Inc() }

func (s *Server) writeMetrics(x *exchange) error {
	x.writer.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	s.metrics.set.WritePrometheus(x.writer)
	metrics.WriteProcessMetrics(x.writer)
	return nil
}
