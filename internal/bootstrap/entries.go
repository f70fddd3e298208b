package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// maxUnpackedBytes bounds the work of checking a gzip stream, which cloud-init unpacks in memory.
const maxUnpackedBytes = 64 << 20

// systemGroups are those of Debian's and Ubuntu's images that have no user. useradd fails on such a
// name, unless it is told to make no group for the user.
var systemGroups = strings.Fields(`adm admin audio cdrom crontab dialout dip disk docker fax floppy input kmem kvm lxd netdev nogroup
	operator plugdev render sasl sgx shadow src staff sudo tape tty users utmp video voice`)

// entry is a YAML mapping in flow style, which fits into a list of any style and indentation.
type entry []string

func (e *entry) set(key, value string) { *e = append(*e, key+": "+value) }

func (e *entry) setText(key, text string) {
	if text != "" {
		e.set(key, quote(text))
	}
}

func (e *entry) setList(key string, texts []string) {
	if len(texts) > 0 {
		e.set(key, flowList(quoteAll(texts)))
	}
}

func (e *entry) String() string { return "{" + strings.Join(*e, ", ") + "}" }

func flowList(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

func checkText(what string, texts ...string) error {
	if slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }) {
		return fmt.Errorf("%s is not valid UTF-8: binary data can only be a file's content, in base64", what)
	}
	return nil
}

func userEntries(users []infrav1.CloudConfigUser) ([]string, error) {
	var entries []string
	for i, user := range users {
		switch {
		case user.Name == "":
			return nil, errors.New("a user has no name: give it one")
		case user.Name == defaultUser:
			return nil, fmt.Errorf("user %q is cloud-init's name for the image's default user: choose another name", user.Name)
		case slices.ContainsFunc(users[:i], func(other infrav1.CloudConfigUser) bool { return other.Name == user.Name }):
			return nil, fmt.Errorf("user %q is listed twice: remove one", user.Name)
		}
		if err := checkText(fmt.Sprintf("user %q", user.Name), slices.Concat([]string{user.Name, user.Sudo}, user.Groups, user.SSHAuthorizedKeys)...); err != nil {
			return nil, err
		}
		var e entry
		e.setText("name", user.Name)
		if slices.Contains(systemGroups, user.Name) {
			e.set("no_user_group", "true")
		}
		e.setList("groups", user.Groups)
		e.setText("sudo", user.Sudo)
		if user.LockPassword != nil {
			e.set("lock_passwd", strconv.FormatBool(*user.LockPassword))
		}
		e.setList("ssh_authorized_keys", user.SSHAuthorizedKeys)
		entries = append(entries, e.String())
	}
	return entries, nil
}

func fileEntries(files []infrav1.CloudConfigFile) ([]string, error) {
	var entries []string
	for i, file := range files {
		switch {
		case !path.IsAbs(file.Path):
			return nil, fmt.Errorf("file %q has a relative path: start it with a slash", file.Path)
		case slices.ContainsFunc(files[:i], func(other infrav1.CloudConfigFile) bool { return samePath(other.Path, file.Path) }):
			return nil, fmt.Errorf("file %q is listed twice: remove one", file.Path)
		}
		if err := checkText(fmt.Sprintf("file %q", file.Path), file.Path, file.Owner, file.Permissions, file.Content); err != nil {
			return nil, err
		}
		content, err := checkedContent(file)
		if err != nil {
			return nil, fmt.Errorf("file %q %w", file.Path, err)
		}
		var e entry
		e.setText("path", file.Path)
		e.setText("owner", file.Owner)
		e.setText("permissions", file.Permissions)
		e.setText("encoding", string(file.Encoding))
		if needsUsers(file) {
			e.set("defer", "true")
		}
		e.set("content", quote(content))
		entries = append(entries, e.String())
	}
	return entries, nil
}

// needsUsers says whether a file must wait until cloud-init has made the users. Before that, its
// owner may not exist, and a home directory made on the way to it would belong to root.
func needsUsers(file infrav1.CloudConfigFile) bool {
	return !slices.Contains([]string{"", "root", "root:root"}, file.Owner) || strings.HasPrefix(path.Clean(file.Path), "/home/")
}

// checkedContent returns content that cloud-init can decode: at a file that it cannot, it stops
// writing files.
func checkedContent(file infrav1.CloudConfigFile) (string, error) {
	switch file.Encoding {
	case "":
		return file.Content, nil
	case infrav1.FileEncodingBase64, infrav1.FileEncodingGzipBase64:
	default:
		return "", errors.New("has an unknown encoding: use base64, gzip+base64 or none")
	}
	content := strings.Join(strings.Fields(file.Content), "")
	decoded, err := base64.StdEncoding.DecodeString(content)
	if err != nil {
		return "", errors.New("is not valid base64: encode the content again, or remove the encoding")
	}
	if file.Encoding == infrav1.FileEncodingGzipBase64 {
		return content, checkGzip(decoded)
	}
	return content, nil
}

func checkGzip(packed []byte) error {
	var size int64
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		size, err = io.Copy(io.Discard, io.LimitReader(reader, maxUnpackedBytes+1))
	}
	if err != nil {
		return errors.New("is not valid gzip: compress the content again, or set the encoding to base64")
	}
	if size > maxUnpackedBytes {
		return fmt.Errorf("unpacks to more than %d MiB: download it with a command instead", maxUnpackedBytes>>20)
	}
	return nil
}
