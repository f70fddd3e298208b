package guest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// command is one entry of runcmd: a line for the shell, or a list of arguments.
type command string

func (c *command) UnmarshalJSON(data []byte) error {
	var arguments []string
	if json.Unmarshal(data, &arguments) == nil {
		*c = command(strings.Join(arguments, " "))
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

type writtenFile struct {
	Path     string `json:"path"`
	Content  string `json:"content"`
	Encoding string `json:"encoding"`
	Append   bool   `json:"append"`
}

func readCloudConfig(userData []byte, boot sim.Boot) (instructions, error) {
	text := string(userData)
	if header, template, _ := strings.Cut(text, "\n"); strings.ReplaceAll(strings.TrimSpace(header), " ", "") == "##template:jinja" {
		var err error
		if text, err = render(template, instanceData(boot)); err != nil {
			return instructions{}, err
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "#cloud-config") {
		return instructions{}, errors.New("the user data does not start with #cloud-config and is not an Ignition config, and simulated guests read nothing else")
	}
	var parsed struct {
		WriteFiles []writtenFile `json:"write_files"`
		RunCmd     []command     `json:"runcmd"`
	}
	// The parser's own message could quote a key.
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		return instructions{}, errors.New("the user data is not a valid cloud-config")
	}

	config := instructions{files: files{}}
	for _, file := range parsed.WriteFiles {
		content, err := file.decode()
		if err != nil {
			return instructions{}, fmt.Errorf("file %s: %w", file.Path, err)
		}
		name := path.Clean(file.Path)
		if !file.Append {
			delete(config.files, name)
		}
		config.files[name] = append(config.files[name], content...)
	}
	for _, c := range parsed.RunCmd {
		config.commands = append(config.commands, string(c))
	}
	return config, nil
}

func (f writtenFile) decode() ([]byte, error) {
	content := []byte(f.Content)
	if strings.HasSuffix(f.Encoding, "b64") || strings.HasSuffix(f.Encoding, "base64") {
		var err error
		if content, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(f.Content), "")); err != nil {
			return nil, err
		}
	}
	if !strings.HasPrefix(f.Encoding, "gz") {
		return content, nil
	}
	return gunzip(content)
}
