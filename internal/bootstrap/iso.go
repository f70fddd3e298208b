package bootstrap

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// This file writes ISO 9660 (ECMA-119) with Rock Ridge and Joliet, for one small directory. The
// usual library, go-diskfs, stages files in a directory on disk, where bootstrap data must not go.

const sectorBytes = 2048

// The image's sectors. The first 16 are reserved, and a tree has a path table in each byte order.
const (
	sectorPrimary = 16 + iota
	sectorJoliet
	sectorTerminator
	sectorPrimaryPaths
	_
	sectorJolietPaths
	_
	sectorPrimaryRoot
	sectorJolietRoot
	sectorFiles
)

const (
	flagDirectory = 2
	modeDirectory = 0o040755
	modeFile      = 0o100400
)

type isoFile struct {
	name    string
	content []byte
}

// extent is where a file or directory lies.
type extent struct{ sector, size uint32 }

// isoTree is one of the two directories that list the same files.
type isoTree struct {
	joliet                  bool
	descriptor, paths, root uint32
}

// isoImage takes a few files, sorted by name. Names are ASCII and differ in their first 8 letters.
func isoImage(label string, files []isoFile) []byte {
	extents := make([]extent, len(files))
	sectors := uint32(sectorFiles)
	for i, file := range files {
		extents[i] = extent{sector: sectors, size: uint32(len(file.content))}
		sectors += (extents[i].size + sectorBytes - 1) / sectorBytes
	}
	image := make([]byte, sectors*sectorBytes)
	put := func(sector uint32, content []byte) { copy(image[sector*sectorBytes:], content) }

	for _, tree := range []isoTree{
		{descriptor: sectorPrimary, paths: sectorPrimaryPaths, root: sectorPrimaryRoot},
		{descriptor: sectorJoliet, paths: sectorJolietPaths, root: sectorJolietRoot, joliet: true},
	} {
		put(tree.descriptor, tree.volumeDescriptor(label, sectors))
		put(tree.paths, tree.pathTable(binary.LittleEndian))
		put(tree.paths+1, tree.pathTable(binary.BigEndian))
		put(tree.root, tree.directory(files, extents))
	}
	put(sectorTerminator, []byte("\xffCD001\x01"))
	for i, file := range files {
		put(extents[i].sector, file.content)
	}
	return image
}

func (t isoTree) volumeDescriptor(label string, sectors uint32) []byte {
	d := make([]byte, sectorBytes)
	text := func(start, end int, value string) {
		copy(d[start:end], t.encode(value+strings.Repeat(" ", end-start)))
	}
	copy(d, "\x01CD001\x01")
	if t.joliet {
		d[0] = 2
		copy(d[88:], "%/E") // UCS-2, level 3
	}
	text(8, 40, "") // system
	text(40, 72, label)
	copy(d[80:], both32(sectors))
	copy(d[120:], both16(1)) // volumes in the set
	copy(d[124:], both16(1)) // this volume's number
	copy(d[128:], both16(sectorBytes))
	copy(d[132:], both32(uint32(len(t.pathTable(binary.BigEndian)))))
	binary.LittleEndian.PutUint32(d[140:], t.paths)
	binary.BigEndian.PutUint32(d[148:], t.paths+1)
	copy(d[156:], t.rootRecord(0, nil))
	text(190, 702, "") // volume set, publisher, preparer and application
	for start := 702; start < 813; start += 37 {
		text(start, start+36, "") // copyright, abstract and bibliography
		if !t.joliet {
			d[start+36] = ' '
		}
	}
	copy(d[813:], bytes.Repeat([]byte("0000000000000000\x00"), 4)) // four dates, all unspecified
	d[881] = 1                                                     // version of the records
	return d
}

// pathTable has one entry: the root, which is its own parent.
func (t isoTree) pathTable(order binary.AppendByteOrder) []byte {
	return append(order.AppendUint16(order.AppendUint32([]byte{1, 0}, t.root), 1), 0, 0)
}

func (t isoTree) directory(files []isoFile, extents []extent) []byte {
	if t.joliet {
		records := slices.Concat(t.rootRecord(0, nil), t.rootRecord(1, nil))
		for i, file := range files {
			records = append(records, directoryRecord(t.encode(file.name), extents[i], 0, nil)...)
		}
		return records
	}
	// The root's first record announces Rock Ridge.
	const extension = "RRIP_1991A"
	records := slices.Concat(
		t.rootRecord(0, slices.Concat(
			rockRidge("SP", []byte{0xbe, 0xef, 0}),
			posixAttributes(modeDirectory, 2),
			rockRidge("ER", append([]byte{byte(len(extension)), 0, 0, 1}, extension...)),
		)),
		t.rootRecord(1, posixAttributes(modeDirectory, 2)),
	)
	for i, file := range files {
		short := strings.ToUpper(strings.ReplaceAll(file.name[:min(8, len(file.name))], "-", "_")) + ".;1"
		attributes := append(posixAttributes(modeFile, 1), rockRidge("NM", append([]byte{0}, file.name...))...)
		records = append(records, directoryRecord([]byte(short), extents[i], 0, attributes)...)
	}
	return records
}

// rootRecord describes the root under the name 0, which is ".", or 1, which is "..".
func (t isoTree) rootRecord(name byte, attributes []byte) []byte {
	return directoryRecord([]byte{name}, extent{sector: t.root, size: sectorBytes}, flagDirectory, attributes)
}

func (t isoTree) encode(ascii string) []byte {
	if !t.joliet {
		return []byte(ascii)
	}
	var wide []byte
	for _, c := range []byte(ascii) {
		wide = append(wide, 0, c)
	}
	return wide
}

func directoryRecord(name []byte, at extent, flags byte, attributes []byte) []byte {
	epoch := []byte{70, 1, 1, 0, 0, 0, 0}
	record := slices.Concat([]byte{0, 0}, both32(at.sector), both32(at.size), epoch, []byte{flags, 0, 0}, both16(1), []byte{byte(len(name))}, name)
	record = padEven(append(padEven(record), attributes...))
	record[0] = byte(len(record))
	return record
}

func padEven(b []byte) []byte { return append(b, make([]byte, len(b)%2)...) }

func rockRidge(signature string, body []byte) []byte {
	return slices.Concat([]byte(signature), []byte{byte(4 + len(body)), 1}, body)
}

// posixAttributes makes root the owner.
func posixAttributes(mode, links uint32) []byte {
	return rockRidge("PX", slices.Concat(both32(mode), both32(links), both32(0), both32(0)))
}

// ISO 9660 stores most numbers in both byte orders.
func both16(n uint16) []byte {
	return binary.BigEndian.AppendUint16(binary.LittleEndian.AppendUint16(nil, n), n)
}

func both32(n uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, n), n)
}
