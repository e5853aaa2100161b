// Loops over arrays: vectorisation, reductions and loop idioms.

package main

func f32Saxpy(a float32, x, y, out []float32) {
	for i := range out {
		out[i] = a*x[i] + y[i]
	}
}

func f64Dot(x, y []float64) float64 {
	var sum float64
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func f32Norm(x []float32) float32 {
	var sum float32
	for i := range x {
		sum += x[i] * x[i]
	}
	return sum
}

func i32Madd(x, y []int32) int32 {
	var sum int32
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func u8Count(bytes []byte, threshold byte) uint32 {
	var count uint32
	for i := range bytes {
		if bytes[i] > threshold {
			count++
		}
	}
	return count
}

func u64Fnv1a(bytes []byte) uint64 {
	var hash uint64 = 0xcbf29ce484222325
	for i := range bytes {
		hash = (hash ^ uint64(bytes[i])) * 0x100000001b3
	}
	return hash
}

func i32FilterSum(x []int32, threshold int32) int64 {
	var sum int64
	for i := range x {
		if x[i] > threshold {
			sum += int64(x[i])
		}
	}
	return sum
}

func i64PrefixSum(x, out []int64) {
	var sum int64
	for i := range out {
		sum += x[i]
		out[i] = sum
	}
}

func f32Matmul(a, b, out []float32, side int) {
	for i := range side {
		for j := range side {
			out[i*side+j] = 0
		}
		for k := range side {
			factor := a[i*side+k]
			for j := range side {
				out[i*side+j] += factor * b[k*side+j]
			}
		}
	}
}

func streamTriad(a float64, x, y, out []float64) {
	for i := range out {
		out[i] = x[i] + a*y[i]
	}
}

func f32Stencil(x, out []float32) {
	for i := range out {
		out[i] = x[i] + x[i+1] + x[i+2]
	}
}

func u8ToF32(scale float32, bytes []byte, out []float32) {
	for i := range out {
		out[i] = float32(bytes[i]) * scale
	}
}

func u8Sum(bytes []byte) uint64 {
	var sum uint64
	for i := range bytes {
		sum += uint64(bytes[i])
	}
	return sum
}

func bulkCopy(bytes, out []byte) {
	for i := range out {
		out[i] = bytes[i]
	}
}

func bulkFill(value byte, out []byte) {
	for i := range out {
		out[i] = value
	}
}

func copyShort(lengths, source, out []byte) {
	from, to := 0, 0
	for i := range lengths {
		length := int(lengths[i])
		if from+length > len(source) {
			from = 0
		}
		if to+length > len(out) {
			to = 0
		}
		for j := range length {
			out[to+j] = source[from+j]
		}
		from += length
		to += length
	}
}

// Go has no conversion from bool to an integer; its compiler recognises this form as one.
func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

func limbAdd(x, y, out []uint64) uint64 {
	var carry uint64
	for i := range out {
		partial := x[i] + y[i]
		sum := partial + carry
		carry = oneIf(partial < x[i]) + oneIf(sum < partial)
		out[i] = sum
	}
	return carry
}

func hashMix(keys, out []uint64) {
	for i := range out {
		hash := keys[i] * 0x9e3779b97f4a7c15
		hash = hash<<31 | hash>>33
		hash *= 0xd6e8feb86659fd93
		hash = hash<<27 | hash>>37
		out[i] = hash ^ keys[i]
	}
}
