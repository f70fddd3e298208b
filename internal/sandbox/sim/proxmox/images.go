package proxmox

import (
	"cmp"
	"encoding/hex"
	"slices"
)

// DefaultImageURL is the image that the default site can download. Nothing ever dials it.
const DefaultImageURL = "https://images.example.com/ubuntu-2404-kube.qcow2"

// Image is a file on a web server. The simulator dials no URL: these are all that its hosts can download.
type Image struct {
	// Format is what the file really is, whatever its name: qcow2, raw, vmdk, or another such as xz.
	Format string
	// Bytes is the size of the file, and DiskBytes that of the disk in it.
	Bytes, DiskBytes int64
	// Content stands in for the file's bytes in a checksum, unless Checksums has one for the algorithm.
	Content   string
	Checksums map[string]string `json:",omitempty"`
	// Status is the web server's answer if it is not 200. Unreachable has the connection time out.
	Status      int  `json:",omitempty"`
	Unreachable bool `json:",omitempty"`
	// Real and NoAgent are those of the Guest that boots from it.
	Real, NoAgent bool `json:",omitempty"`
}

// AddImage serves a qcow2 file of 2 GiB, with a disk of 20 GiB, at a URL.
func (s *Site) AddImage(url string) *Image {
	if s.Images == nil {
		s.Images = map[string]*Image{}
	}
	s.Images[url] = &Image{Format: "qcow2", Bytes: 2 * gib, DiskBytes: 20 * gib, Content: url}
	return s.Images[url]
}

// Checksum returns the file's in hexadecimal. The algorithm is one of Proxmox's, such as sha256.
func (i *Image) Checksum(algorithm string) string {
	sum := checksums[algorithm]()
	sum.Write([]byte(i.Content))
	return cmp.Or(i.Checksums[algorithm], hex.EncodeToString(sum.Sum(nil)))
}

// AddImportFile puts someone else's copy of an image on a storage, in place of any file of that name.
func (s *Site) AddImportFile(host, storage, name string, image Image) *Volume {
	return s.store(&Volume{ID: storage + ":import/" + name, Host: host, Bytes: image.Bytes, Image: &image, Foreign: true})
}

// ImageACLs are what PoolToken needs beside its own to turn an image into a template, and to clone that.
func ImageACLs() []ACL {
	return []ACL{grant("/pool/"+DefaultPool, "VM.Clone", configHWType), grant("/nodes", "Sys.AccessNetwork")}
}

// Grant adds ACLs to those of a token, which must exist.
func (s *Site) Grant(token Token, acls ...ACL) {
	account := s.Account(token.ID)
	account.ACLs = append(account.ACLs, acls...)
}

// Download is one transfer that a host has begun, whatever became of it.
type Download struct{ URL, Host, Storage string }

// Downloads returns the transfers since the simulator started. A task that finds its file makes none.
func (s *Simulator) Downloads() []Download {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.downloads)
}

// fits reports whether a storage has room for so much more data.
func (s *Storage) fits(bytes int64) bool { return bytes <= s.SizeGiB*gib-s.usedBytes() }

// diskBytes returns the size of the disk that an import makes. A file that is named raw is taken as it is.
func (v *Volume) diskBytes() int64 {
	if v.Image == nil || v.Image.Format != v.format() {
		return v.Bytes
	}
	return cmp.Or(v.Image.DiskBytes, v.Bytes)
}
