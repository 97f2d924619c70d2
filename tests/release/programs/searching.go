// Calls C from several threads, while Go's own signals preempt, profile and collect.
package main

// extern void search_for_a_while(void);
import "C"

import (
	"io"
	"runtime"
	"runtime/pprof"
	"sync"
	"syscall"
)

func main() {
	var group sync.WaitGroup
	pprof.StartCPUProfile(io.Discard)
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := 0; round < 3; round++ {
				C.search_for_a_while()
				for collection := 0; collection < 50; collection++ {
					runtime.GC()
				}
				if err := syscall.Setgid(syscall.Getgid()); err != nil {
					panic(err)
				}
			}
		}()
	}
	group.Wait()
	pprof.StopCPUProfile()
}
