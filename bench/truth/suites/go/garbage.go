// Kernels that leave garbage. The builds differ only in how often it is collected.
package main

import "C"

import (
	"strconv"
	"unsafe"
)

func main() {}

type node struct {
	left, right *node
	key         uint32
}

func insert(tree *node, key uint32) *node {
	switch {
	case tree == nil:
		return &node{key: key}
	case key < tree.key:
		tree.left = insert(tree.left, key)
	default:
		tree.right = insert(tree.right, key)
	}
	return tree
}

func height(tree *node) uint64 {
	if tree == nil {
		return 0
	}
	return 1 + max(height(tree.left), height(tree.right))
}

//export search_tree
func search_tree(keys *uint32, n int) uint64 {
	var tree *node
	for _, key := range unsafe.Slice(keys, n) {
		tree = insert(tree, key)
	}
	return height(tree)
}

// The directory stays alive, so that every collection has to mark it.
var directory = func() []*string {
	names := make([]*string, 100000)
	for id := range names {
		name := "user" + strconv.Itoa(id)
		names[id] = &name
	}
	return names
}()

var lastPage []string

//export render_page
func render_page(ids *uint32, n int) (length uint64) {
	var page []string
	for _, id := range unsafe.Slice(ids, n) {
		line := "<li>" + *directory[int(id)%len(directory)] + "</li>"
		page = append(page, line)
		length += uint64(len(line))
	}
	lastPage = page
	return
}

//export render_page_repeat
func render_page_repeat(calls uint64, ids *uint32, n int) (last uint64) {
	for range calls {
		last = render_page(ids, n)
	}
	return
}
