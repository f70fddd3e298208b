package proxmox

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// The layout of ISO 9660.
const (
	sectorBytes     = 2048
	firstDescriptor = 16
	primaryVolume   = 1
	jolietVolume    = 2
	// recordHeader is the length of a directory record up to the name.
	recordHeader = 33
)

// readISO returns an image's label and the files in its root, by the names that Linux would show:
// those of Rock Ridge, else of Joliet, else the plain ones. It returns nothing for any other data.
func readISO(image []byte) (label string, files map[string][]byte) {
	var primary, joliet []byte
	for n := int64(firstDescriptor); ; n++ {
		descriptor := extent(image, n, sectorBytes)
		if descriptor == nil || string(descriptor[1:6]) != "CD001" || descriptor[0] == 0xff {
			break
		}
		if descriptor[0] == primaryVolume {
			primary = descriptor
		} else if descriptor[0] == jolietVolume && bytes.HasPrefix(descriptor[88:], []byte("%/")) {
			joliet = descriptor
		}
	}
	if primary == nil {
		return "", nil
	}
	files = readRoot(image, primary, rockRidgeName)
	if len(files) == 0 && joliet != nil {
		files = readRoot(image, joliet, jolietName)
	}
	if len(files) == 0 {
		files = readRoot(image, primary, plainName)
	}
	return strings.TrimRight(string(primary[40:72]), " \x00"), files
}

// extent returns nil for one that reaches beyond the image.
func extent(image []byte, sector, length int64) []byte {
	start := sector * sectorBytes
	if length == 0 {
		return []byte{}
	}
	if start+length > int64(len(image)) {
		return nil
	}
	return image[start : start+length]
}

func recordContent(image, record []byte) []byte {
	return extent(image, int64(binary.LittleEndian.Uint32(record[2:])), int64(binary.LittleEndian.Uint32(record[10:])))
}

func readRoot(image, descriptor []byte, nameOf func(name, systemUse []byte) string) map[string][]byte {
	files := map[string][]byte{}
	directory := recordContent(image, descriptor[156:])
	for at := 0; at < len(directory); {
		length := int(directory[at])
		if length <= recordHeader || at+length > len(directory) {
			// A record never crosses into the next sector.
			at += sectorBytes - at%sectorBytes
			continue
		}
		record := directory[at : at+length]
		at += length
		nameEnd := recordHeader + int(record[32])
		if isDirectory := record[25]&2 != 0; isDirectory || nameEnd > length {
			continue
		}
		name, content := nameOf(record[recordHeader:nameEnd], record[min(nameEnd+nameEnd%2, length):]), recordContent(image, record)
		if name != "" && content != nil {
			files[name] = content
		}
	}
	return files
}

func rockRidgeName(_, systemUse []byte) string {
	var name []byte
	for len(systemUse) >= 4 && systemUse[2] >= 4 && int(systemUse[2]) <= len(systemUse) {
		entry := systemUse[:systemUse[2]]
		if string(entry[:2]) == "NM" && len(entry) > 5 {
			name = append(name, entry[5:]...)
		}
		systemUse = systemUse[len(entry):]
	}
	return string(name)
}

func jolietName(name, _ []byte) string {
	var units []uint16
	for ; len(name) >= 2; name = name[2:] {
		units = append(units, binary.BigEndian.Uint16(name))
	}
	return withoutVersion(string(utf16.Decode(units)))
}

func plainName(name, _ []byte) string { return strings.ToLower(withoutVersion(string(name))) }

func withoutVersion(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ";1"), ".")
}
