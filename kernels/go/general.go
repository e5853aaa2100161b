// Code that is not one flat loop: calls, records, branches, recursion and searches.

package main

func stepAdd(acc, i uint64) uint64    { return acc + i }
func stepXor(acc, i uint64) uint64    { return acc ^ i }
func stepScale(acc, i uint64) uint64  { return acc*3 + i }
func stepNegate(acc, i uint64) uint64 { return i - acc }

var steps = [4]func(uint64, uint64) uint64{stepAdd, stepXor, stepScale, stepNegate}

func callIndirect(ops []byte) uint64 {
	var acc uint64 = 1
	for i := range ops {
		acc = steps[ops[i]&3](acc, uint64(i))
	}
	return acc
}

//go:noinline
func absorb(acc uint64, word uint32) uint64 { return acc*5 + uint64(word) }

func callDirect(words []uint32) uint64 {
	var acc uint64 = 1
	for i := range words {
		acc = absorb(acc, words[i])
	}
	return acc
}

type particle struct{ x, y, z, vx, vy, vz float32 }

func recParticle(particles []particle) float64 {
	var sum float64
	for i := range particles {
		p := &particles[i]
		sum += float64(p.x*p.vx + p.y*p.vy + p.z*p.vz)
	}
	return sum
}

type order struct{ quantity, price, discount, net, tax int32 }

func recUpdate(orders []order, percent int32) {
	for i := range orders {
		o := &orders[i]
		o.net = o.quantity*o.price - o.discount
		o.tax = o.net * percent / 100
	}
}

type summary struct{ count, sum, squares, parity, hash uint64 }

//go:noinline
func summarise(old summary, value uint64) summary {
	return summary{
		count:   old.count + 1,
		sum:     old.sum + value,
		squares: old.squares + value*value,
		parity:  old.parity ^ value,
		hash:    old.hash*5 + value,
	}
}

func recReturn(words []uint32) uint64 {
	var all summary
	for i := range words {
		all = summarise(all, uint64(words[i]))
	}
	return all.count ^ all.sum ^ all.squares ^ all.parity ^ all.hash
}

func listWalk(next []uint32) uint64 {
	var sum uint64
	var at uint32
	for step := range len(next) {
		at = next[at]
		sum += uint64(at) ^ uint64(step)
	}
	return sum
}

func branchDispatch(ops []byte) uint64 {
	var acc uint64 = 1
	for i := range uint64(len(ops)) {
		op := ops[i]
		if op == 0 {
			acc += i
		} else if op == 1 {
			acc ^= i
		} else if op == 2 {
			acc *= 3
		} else {
			acc ^= acc >> 7
		}
	}
	return acc
}

func opDispatch(ops []byte) uint64 {
	var acc uint64 = 1
	for i := range uint64(len(ops)) {
		op := ops[i]
		if op == 0 {
			acc += i
		} else if op == 1 {
			acc ^= i
		} else if op == 2 {
			acc *= 3
		} else if op == 3 {
			acc -= i
		} else if op == 4 {
			acc ^= acc >> 7
		} else if op == 5 {
			acc ^= acc << 9
		} else if op == 6 {
			acc = ^acc
		} else if op == 7 {
			acc += 0x9e37
		} else if op == 8 {
			acc = acc*5 + i
		} else if op == 9 {
			acc ^= 0x5bd1
		} else if op == 10 {
			acc = acc<<13 | acc>>51
		} else if op == 11 {
			acc += i << 3
		} else if op == 12 {
			acc = i - acc
		} else if op == 13 {
			acc ^= acc >> 17
		} else if op == 14 {
			acc += i * i
		} else {
			acc = acc*9 + 1
		}
	}
	return acc
}

func sortBlocks(x []int32, block int) {
	for start := 0; start+block <= len(x); start += block {
		for i := start + 1; i < start+block; i++ {
			value := x[i]
			j := i
			for j > start && x[j-1] > value {
				x[j] = x[j-1]
				j--
			}
			x[j] = value
		}
	}
}

func fib(n uint32) uint64 {
	if n < 2 {
		return uint64(n)
	}
	return fib(n-1) + fib(n-2)
}

const noChild = 0xffffffff

type treeNode struct{ left, right, value uint32 }

func subtreeSum(nodes []treeNode, at uint32) uint64 {
	if at == noChild {
		return 0
	}
	node := &nodes[at]
	return uint64(node.value) + subtreeSum(nodes, node.left) + subtreeSum(nodes, node.right)
}

func treeSum(nodes []treeNode) uint64 {
	if len(nodes) == 0 {
		return 0
	}
	return subtreeSum(nodes, 0)
}

func strSearch(text, needle []byte) uint64 {
	var count uint64
	for i := 0; i+len(needle) <= len(text); i++ {
		j := 0
		for j < len(needle) && text[i+j] == needle[j] {
			j++
		}
		if j == len(needle) {
			count++
		}
	}
	return count
}

func binSearch(sorted, keys []uint32) uint64 {
	var sum uint64
	for i := range keys {
		key := keys[i]
		// Unsigned as in the C, since halving a signed number takes extra steps.
		low, high := uint(0), uint(len(sorted))
		for low < high {
			middle := low + (high-low)/2
			if sorted[middle] < key {
				low = middle + 1
			} else {
				high = middle
			}
		}
		sum += uint64(low)
	}
	return sum
}

func parseInts(text []byte) int64 {
	var sum int64
	for i := 0; i < len(text); i++ {
		var sign, value int64 = 1, 0
		if text[i] == '-' {
			sign = -1
			i++
		}
		for i < len(text) && text[i] >= '0' && text[i] <= '9' {
			value = value*10 + int64(text[i]-'0')
			i++
		}
		sum += sign * value
	}
	return sum
}
