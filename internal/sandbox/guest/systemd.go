package guest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const unitDir = "/etc/systemd/system"

// unit holds the values of a systemd unit's settings, by names such as "Service.ExecStart".
type unit map[string][]string

// loadUnit reads a unit and then its drop-ins.
func loadUnit(name string, written files) unit {
	u, file := unit{}, path.Join(unitDir, name)
	u.read(written[file])
	for _, dropin := range slices.Sorted(maps.Keys(written)) {
		if path.Dir(dropin) == file+".d" && path.Ext(dropin) == ".conf" {
			u.read(written[dropin])
		}
	}
	return u
}

func (u unit) read(content []byte) {
	var section string
	for line := range logicalLines(content) {
		key, value, assigns := strings.Cut(line, "=")
		key, value = section+"."+strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]")
		case assigns && value == "":
			delete(u, key)
		case assigns:
			u[key] = append(u[key], value)
		}
	}
}

// reachKubeadm follows the unit as far as kubeadm, and returns that command, or "" if the unit never
// gets there. It changes written as the unit would.
func (u unit) reachKubeadm(written files) (string, error) {
	if !u.startsAtBoot(written) {
		return "", nil
	}
	environment, missing := u.environment(written)
	for _, line := range slices.Concat(u["Service.ExecStartPre"], u["Service.ExecStart"]) {
		script, known := written[scriptOf(line)]
		if !known {
			script = []byte(kubeadmCommand.FindString(line))
		}
		command := newShell(written, environment).reachKubeadm(script)
		switch {
		case command == "":
		case missing != "":
			return "", fmt.Errorf("its EnvironmentFile %s does not exist", missing)
		default:
			return command, nil
		}
	}
	return "", nil
}

func (u unit) startsAtBoot(written files) bool {
	for _, condition := range u["Unit.ConditionPathExists"] {
		name, negated := strings.CutPrefix(condition, "!")
		if _, exists := written[name]; exists == negated {
			return false
		}
	}
	return len(u["Install.WantedBy"])+len(u["Install.RequiredBy"]) > 0
}

// environment also returns a required file that does not exist, for which systemd fails the unit.
func (u unit) environment(written files) (variables map[string]string, missing string) {
	variables = map[string]string{}
	assign := func(line string) {
		for _, word := range words(line) {
			if name, value, found := strings.Cut(unquote(word), "="); found {
				variables[name] = value
			}
		}
	}
	for _, line := range u["Service.Environment"] {
		assign(line)
	}
	for _, entry := range u["Service.EnvironmentFile"] {
		name, optional := strings.CutPrefix(entry, "-")
		content, exists := written[name]
		if !exists && !optional {
			missing = name
		}
		for line := range logicalLines(content) {
			assign(line)
		}
	}
	return variables, missing
}

// scriptOf returns the path of the script that a unit's command line runs.
func scriptOf(line string) string {
	arguments := slices.DeleteFunc(strings.Fields(strings.TrimLeft(line, "-+")), func(word string) bool {
		return slices.Contains([]string{"sh", "bash"}, path.Base(word)) || strings.HasPrefix(word, "-")
	})
	if len(arguments) == 0 {
		return ""
	}
	return arguments[0]
}
