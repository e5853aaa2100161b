// Work that each language writes in its own way: here a second result of type error.
// Go has neither tagged unions nor 128-bit vectors at the baseline instruction set.

package main

type decodeError uint8

const (
	errBadMarker decodeError = iota + 1
	errTooLarge
	errTooSmall
)

func (decodeError) Error() string { return "cannot decode the word" }

func stripMarker(word uint32) (uint32, error) {
	if word&0xff == 0 {
		return 0, errBadMarker
	}
	return word >> 8, nil
}

func triple(value uint32) (uint32, error) {
	if value >= 0xff0000 {
		return 0, errTooLarge
	}
	return value * 3, nil
}

func deduct(value uint32) (uint32, error) {
	if value < 0x30000 {
		return 0, errTooSmall
	}
	return value - 0x30000, nil
}

func decode(word uint32) (uint32, error) {
	payload, err := stripMarker(word)
	if err != nil {
		return 0, err
	}
	tripled, err := triple(payload)
	if err != nil {
		return 0, err
	}
	return deduct(tripled)
}

func resultChain(words []uint32) uint64 {
	var sum uint64
	for _, word := range words {
		if value, err := decode(word); err == nil {
			sum += uint64(value)
		} else {
			sum ^= uint64(err.(decodeError))
		}
	}
	return sum
}

// An error with fields lives on the heap, so each failure allocates, as it does in any Go program.
type rangeError struct{ position, found, limit uint64 }

func (*rangeError) Error() string { return "over the limit" }

//go:noinline
func headroom(position, found, limit uint64) (uint64, error) {
	if found > limit {
		return 0, &rangeError{position, found, limit}
	}
	return limit - found, nil
}

func bothHalves(position uint64, word uint32) (uint64, error) {
	low, err := headroom(position, uint64(word&0xffff), 0xfeff)
	if err != nil {
		return 0, err
	}
	high, err := headroom(position, uint64(word>>16), 0xfdff)
	if err != nil {
		return 0, err
	}
	return low + high, nil
}

func resultWide(words []uint32) uint64 {
	var sum uint64
	for i, word := range words {
		if room, err := bothHalves(uint64(i), word); err == nil {
			sum += room
		} else {
			details := err.(*rangeError)
			sum ^= details.position + details.found*details.limit
		}
	}
	return sum
}
