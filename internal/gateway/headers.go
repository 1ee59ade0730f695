package gateway

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pisetup/internal/gateway/dialect"
)

// requestHeaders are those of Pi's that providers need. Others could pick
// another account, route or upstream, so they are dropped.
var requestHeaders = []string{
	"Accept", "User-Agent",
	"Anthropic-Version", "Anthropic-Beta", "Anthropic-Dangerous-Direct-Browser-Access", "X-App",
	"Openai-Beta", "Originator", "Session-Id", "Session_id", "X-Client-Request-Id",
	"X-Session-Id", "X-Session-Affinity", "X-Affinity", "X-Goog-Api-Client",
	"Editor-Version", "Editor-Plugin-Version", "Copilot-Integration-Id", "Copilot-Vision-Request", "Openai-Intent", "X-Initiator",
	"X-Opencode-Client", "X-Opencode-Session", "Nvcf-Poll-Seconds",
}

var replyHeaders = []string{"Content-Type", "Retry-After", "Retry-After-Ms", "X-Should-Retry", "Request-Id", "X-Request-Id", "X-Amzn-Errortype"}

func forwardedHeaders(from http.Header) http.Header {
	headers := http.Header{"Content-Type": {"application/json"}, "Accept-Encoding": {"identity"}}
	for _, name := range requestHeaders {
		if value := from.Get(name); value != "" {
			headers.Set(name, value)
		}
	}
	return headers
}

func forwardedQuery(api dialect.API, from url.Values) string {
	if api == dialect.Google || api == dialect.Vertex {
		return "alt=sse"
	}
	query := url.Values{}
	for _, name := range []string{"beta", "api-version"} {
		if from.Has(name) {
			query.Set(name, from.Get(name))
		}
	}
	return query.Encode()
}

func isReplyHeader(name string) bool {
	return slices.Contains(replyHeaders, name) || strings.Contains(name, "Ratelimit")
}
