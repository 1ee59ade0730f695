package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// serve prints a line when it listens, and one for each request to the model.
func serve() error {
	listener, err := net.Listen("tcp", ":8000")
	if err != nil {
		return err
	}
	http.HandleFunc("GET /file/{size}/{rate}", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.ParseInt(r.PathValue("size"), 10, 64)
		rate, _ := strconv.ParseInt(r.PathValue("rate"), 10, 64)
		w.Header().Set("Content-Length", r.PathValue("size"))
		_ = emit(w, size, rate) // the client counts the bytes
	})
	http.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		fmt.Println("request")
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{"content":"done"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	})
	fmt.Println("listening")
	return http.Serve(listener, nil)
}

// firstToken times the second request on a connection, as in the middle of a
// conversation of 400 messages and 200 kB.
func firstToken(baseURL, key string) (took time.Duration, err error) {
	text := strings.Repeat("some words ", 42)
	turn := `{"role":"user","content":"` + text + `"},{"role":"assistant","content":"` + text + `"},`
	for _, turns := range []int{199, 200} {
		body := `{"model":"mock","stream":true,"messages":[` + strings.Repeat(turn, turns) + `{"role":"user","content":"go on"}]}`
		if took, err = ask(baseURL, key, body); err != nil {
			break
		}
		time.Sleep(20 * time.Millisecond) // a tool runs
	}
	return took, err
}

func ask(baseURL, key, body string) (time.Duration, error) {
	request, err := http.NewRequest(http.MethodPost, baseURL+"/chat/completions", strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	started := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	first, err := bufio.NewReader(response.Body).ReadString('\n')
	took := time.Since(started)
	if err != nil || !strings.Contains(first, `"content"`) {
		return 0, fmt.Errorf("the model answered %s: %s", response.Status, first)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return took, err
}
