// Executor is the hand-made recipe's server: one command in, its status and whole output back.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os/exec"
)

func main() {
	http.HandleFunc("POST /execute", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Command []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Command) == 0 {
			http.Error(w, "no command", http.StatusBadRequest)
			return
		}
		cmd := exec.Command(request.Command[0], request.Command[1:]...)
		output, _ := cmd.CombinedOutput() // a failure is in the status
		_ = json.NewEncoder(w).Encode(struct {
			ExitCode int    `json:"exitCode"`
			Output   string `json:"output"`
		}{cmd.ProcessState.ExitCode(), string(output)})
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}
