package model

import (
	"encoding/binary"
	"reflect"
)

// table numbers the distinct values of a type. So a state is a few bytes, although it holds real claims
// and observations with all their fields. What is in the table must not be changed.
type table[T any] struct {
	values  []*T
	numbers map[string]id[T]
	clone   func(*T) T
	key     []byte
}

// id is the number of a value. That of the zero value is 0.
type id[T any] uint32

func newTable[T any](clone func(*T) T) *table[T] {
	t := &table[T]{numbers: map[string]id[T]{}, clone: clone}
	t.add(new(T))
	return t
}

func (t *table[T]) get(number id[T]) *T { return t.values[number] }

// add keeps a copy of a value that is new.
func (t *table[T]) add(value *T) id[T] {
	t.key = appendKey(t.key[:0], reflect.ValueOf(value).Elem())
	number, known := t.numbers[string(t.key)]
	if !known {
		number = id[T](len(t.values))
		t.values, t.numbers[string(t.key)] = append(t.values, new(t.clone(value))), number
	}
	return number
}

// appendKey encodes a value so that only equal values get the same key.
func appendKey(key []byte, v reflect.Value) []byte {
	if v.IsZero() {
		return append(key, 0)
	}
	switch key = append(key, 1); {
	case v.Kind() == reflect.Bool:
	case v.Kind() == reflect.String:
		key = append(append(key, v.String()...), 0)
	case v.CanInt():
		key = binary.AppendVarint(key, v.Int())
	case v.CanUint():
		key = binary.AppendUvarint(key, v.Uint())
	case v.Kind() == reflect.Pointer:
		key = appendKey(key, v.Elem())
	case v.Kind() == reflect.Slice:
		key = append(key, byte(v.Len()))
		for i := range v.Len() {
			key = appendKey(key, v.Index(i))
		}
	default:
		for i := range v.NumField() { //nolint:modernize // Fields would also describe each field, for every state.
			key = appendKey(key, v.Field(i))
		}
	}
	return key
}
