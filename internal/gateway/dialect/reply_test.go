package dialect

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
)

func events(data ...string) string {
	return "data: " + strings.Join(data, "\r\n\r\ndata:") + "\r\n\r\n"
}

func frames(payloads ...string) string {
	var all []byte
	for _, payload := range payloads {
		all = binary.BigEndian.AppendUint32(all, uint32(framePrelude+len("head")+len(payload)+frameChecksum))
		all = append(binary.BigEndian.AppendUint32(all, uint32(len("head"))), "sum.head"+payload+"sum."...)
	}
	return string(all)
}

func read(api API, stream string) *Reply {
	reply := api.NewReply()
	scanner := bufio.NewScanner(iotest.OneByteReader(bytes.NewBufferString(stream)))
	scanner.Split(api.Split())
	for scanner.Scan() {
		reply.Add(scanner.Bytes())
	}
	return reply
}

var replies = []struct {
	api          API
	stream, want string
}{
	{Bedrock, frames(`{"delta":{"text":"hi"}}`, `{"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"ls"}}}`,
		`{"contentBlockIndex":1,"delta":{"toolUse":{"input":"{ }"}}}`, `{"stopReason":"tool_use"}`,
		`{"usage":{"inputTokens":1,"cacheWriteInputTokens":2,"cacheReadInputTokens":9,"outputTokens":4}}`), `hi [a ls { }] {3 9 4} 1 false ""`},
	{PiMessages, events(`{"type":"text_delta","delta":"hi"}`, `{"type":"toolcall_end","toolCall":{"id":"a","name":"ls","arguments":{}}}`,
		`{"type":"done","reason":"length","usage":{"input":3,"cacheRead":9,"output":4}}`), `hi [a ls {}] {3 9 4} 2 true ""`},
	{Mistral, events(`{"choices":[{"delta":{"content":[{"type":"text","text":"hi"}],"tool_calls":[` +
		`{"id":"a","function":{"name":"ls","arguments":{"x":1}}},{"id":"b","function":{"name":"ls"}}]},"finish_reason":"tool_calls"}]}`),
		`hi [a ls {"x":1}][b ls {}] {0 0 0} 1 false ""`},
	{Completions, ": keep-alive\n\n" + events(`{"error":{"message":"busy"}}`), `  {0 0 0} 2 false "busy"`},
	{Google, events(`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"hi"}]},"finishReason":"SAFETY"}]}`),
		`hi  {0 0 0} 2 false "the reply ended with SAFETY"`},
	{Codex, events(`{"type":"response.done","response":{"usage":{"input_tokens":12,"input_tokens_details":{"cached_tokens":9}}}}`), `  {3 9 0} 2 false ""`},
}

func TestReplies(t *testing.T) {
	for _, c := range replies {
		reply, calls := read(c.api, c.stream), ""
		for _, call := range reply.Calls() {
			calls += fmt.Sprint([]string{call.ID, call.Name, call.Arguments})
		}
		got := fmt.Sprintf("%s %s %v %d %v %q", reply.Text(), calls, reply.Usage(), reply.Stage, reply.Truncated, reply.Failure)
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.api, got, c.want)
		}
	}
}

func FuzzReply(f *testing.F) {
	for _, c := range replies {
		f.Add(c.stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for api := range formats {
			if usage := read(api, stream).Usage(); usage.Input < 0 || usage.Output < 0 {
				t.Errorf("%s gives tokens back: %v", api, usage)
			}
		}
	})
}
