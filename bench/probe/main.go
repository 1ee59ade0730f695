// Probe is the benchmark's stopwatch and server. It is small and static so that it
// runs inside any container, and adds little to the memory of what it starts.
//
//	probe time IN OUT CMD…   feed CMD IN bytes, want OUT bytes; print seconds and peak bytes
//	probe emit N             write N bytes of text
//	probe drain N            read exactly N bytes
//	probe first-token URL KEY   print the seconds until a model's first token
//	probe serve              be a file server and a model
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
)

func main() {
	log.SetFlags(0)
	if err := dispatch(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func dispatch(args []string) error {
	is := func(name string, operands int) bool { return len(args) > operands && args[0] == name }
	switch {
	case is("time", 3):
		return timeCommand(size(args[1]), size(args[2]), args[3:])
	case is("emit", 1):
		return emit(os.Stdout, size(args[1]), 0)
	case is("drain", 1):
		return drain(os.Stdin, size(args[1]))
	case is("first-token", 2):
		took, err := firstToken(args[1], args[2])
		fmt.Println(took.Seconds())
		return err
	case is("serve", 0):
		return serve()
	}
	return errors.New("usage: probe time|emit|drain|first-token|serve")
}

func size(text string) int64 {
	bytes, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	return bytes
}
