// Grows and moves stacks, collects garbage, and goes through C and back.
package main

/*
extern int goDouble(int);
static __attribute__((noinline)) int call_back(int value) { return goDouble(value) + 1; }
*/
import "C"

import (
	"fmt"
	"runtime"
)

func descend(depth int) int {
	if depth == 0 {
		return int(C.call_back(20))
	}
	return descend(depth-1) + 1
}

//export goDouble
func goDouble(value C.int) C.int {
	runtime.GC()
	return 2 * value
}

func main() {
	results := make(chan int)
	for i := 0; i < 8; i++ {
		go func() { results <- descend(20000) }()
	}
	for i := 0; i < 8; i++ {
		fmt.Println(<-results)
	}
}
