// A broker that retains recent messages. The new build holds headers in a slice, not in a map.
package main

import "C"

import (
	"os"
	"strconv"
	"unsafe"
)

//export publish_message_repeat
func publish_message_repeat(calls uint64, words *uint32, n int) (last uint64) {
	for range calls {
		last = publish_message(words, n)
	}
	return
}

func main() {}

var useSlice = os.Getenv("NEW") != ""

type header struct{ name, value string }

type message struct {
	headerMap  map[string]string
	headerList []header
	body       []uint32
}

func (m *message) set(name, value string) {
	if useSlice {
		m.headerList = append(m.headerList, header{name, value})
		return
	}
	if m.headerMap == nil {
		m.headerMap = map[string]string{}
	}
	m.headerMap[name] = value
}

var (
	retained  [4096]*message
	published int
)

//export publish_message
func publish_message(words *uint32, n int) uint64 {
	m := &message{body: append([]uint32(nil), unsafe.Slice(words, n)...)}
	m.set("id", strconv.Itoa(1_000_000+published%1_000_000))
	m.set("topic", "sensors/"+strconv.Itoa(published%500))
	m.set("type", "reading")
	retained[published%len(retained)] = m
	published++
	var sum uint64
	for _, word := range m.body {
		sum += uint64(word)
	}
	return sum
}
