// Sum is a web server: GET /2/3 answers 5.
package main

import (
	"fmt"
	"log"
	"net/http"
)

func main() {
	log.Fatal(http.ListenAndServe(":8000", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var a, b int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d/%d", &a, &b); err != nil {
			http.Error(w, "try /2/3", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, add(a, b))
	})))
}
