package bootstrap

import (
	"fmt"
	"path"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// The cloud-config keys that additions go to.
const (
	keyUsers    = "users"
	keyFiles    = "write_files"
	keyCommands = "runcmd"
	keyBoot     = "bootcmd"
)

// defaultUser, as an entry of users, stands for the image's own account.
const defaultUser = "default"

// Add returns data with the additions. Without additions (nil or empty) it returns data itself,
// byte for byte but for SSH keys that lack their quotes. The result is still one cloud-config, in
// which the bootstrap provider's text is kept as it was; where that cannot be made sure of, Add fails.
func Add(data []byte, additions *infrav1.CloudConfig) ([]byte, error) {
	data = quoteSSHKeys(data)
	if additions == nil || len(additions.Users)+len(additions.Files)+len(additions.PreCommands)+len(additions.PostCommands) == 0 {
		return data, nil
	}
	result, err := add(data, additions)
	if err != nil {
		return nil, fmt.Errorf("cannot apply spec.cloudConfig: %w", err)
	}
	return result, nil
}

func add(data []byte, additions *infrav1.CloudConfig) ([]byte, error) {
	doc, err := parseDocument(unpack(data))
	if err != nil {
		return nil, err
	}
	users, err := userEntries(additions.Users)
	if err != nil {
		return nil, err
	}
	files, err := fileEntries(additions.Files)
	if err != nil {
		return nil, err
	}
	if err := checkText("a command", slices.Concat(additions.PreCommands, additions.PostCommands)...); err != nil {
		return nil, err
	}
	if err := checkConflicts(doc, additions); err != nil {
		return nil, err
	}
	// Any list of users takes the place of the image's, which is [default].
	if len(users) > 0 && len(doc.find(keyUsers)) == 0 {
		users = slices.Insert(users, 0, defaultUser)
	}
	return doc.extend([]extension{
		// Files go first, since text after a last file could change how its content ends.
		{key: keyFiles, before: files},
		// Users go last, so that those of the bootstrap provider keep their IDs.
		{key: keyUsers, after: users},
		{key: keyCommands, before: quoteAll(additions.PreCommands), after: quoteAll(additions.PostCommands)},
	})
}

func checkConflicts(doc *document, additions *infrav1.CloudConfig) error {
	const remedy = "is also in the bootstrap data, and spec.cloudConfig cannot override it: remove it from one of the two"
	var names []string
	for _, name := range doc.identifiers(keyUsers, "name") {
		names = append(names, strings.Fields(strings.ReplaceAll(name, ",", " "))...)
	}
	for _, user := range additions.Users {
		if slices.Contains(names, user.Name) {
			return fmt.Errorf("user %q %s", user.Name, remedy)
		}
	}
	paths := doc.identifiers(keyFiles, "path")
	for _, file := range additions.Files {
		if slices.ContainsFunc(paths, func(other string) bool { return samePath(other, file.Path) }) {
			return fmt.Errorf("file %q %s", file.Path, remedy)
		}
	}
	return nil
}

func samePath(a, b string) bool {
	return path.Join("/", a) == path.Join("/", b)
}

// unsupportedError explains that the bootstrap data is of a kind that takes no additions.
type unsupportedError struct{ cause string }

func (e *unsupportedError) Error() string {
	return "the bootstrap data " + e.cause + ": remove spec.cloudConfig, and put its users, files and commands into the bootstrap configuration"
}

func unsupported(cause string) error { return &unsupportedError{cause} }
