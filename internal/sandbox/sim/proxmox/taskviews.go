package proxmox

import (
	"cmp"
	"slices"
	"strings"
)

type taskView struct {
	UPID       string `json:"upid"`
	Node       string `json:"node"`
	PID        int    `json:"pid"`
	PStart     int    `json:"pstart"`
	StartTime  int64  `json:"starttime"`
	EndTime    int64  `json:"endtime,omitempty"`
	Type       string `json:"type"`
	ID         string `json:"id"`
	User       string `json:"user"`
	TokenID    string `json:"tokenid,omitempty"`
	Status     string `json:"status"`
	ExitStatus string `json:"exitstatus,omitempty"`
	Saved      string `json:"saved,omitempty"`
}

func (t *Task) view() taskView {
	user, token, _ := strings.Cut(t.User, "!")
	return taskView{UPID: t.UPID, Node: t.Host, PID: t.PID, PStart: t.pstart(), StartTime: t.Started.Unix(), Type: t.Type, ID: t.ID, User: user, TokenID: token}
}

// findTask returns the task in a request's path. Another's takes a privilege on the host.
func (s *Simulator) findTask(c call, privilege string) (*Task, error) {
	upid := c.params["upid"]
	fields := strings.Split(upid, ":")
	if len(fields) != 9 || fields[0] != "UPID" {
		return nil, invalid("upid", "unable to parse worker upid")
	}
	for _, tasks := range [][]*Task{s.site.Tasks, s.site.History} {
		for _, t := range slices.Backward(tasks) {
			if t.UPID != upid || t.Host != c.host || t.Hidden {
				continue
			}
			if t.User == c.tokenID {
				return t, nil
			}
			return t, c.need("/nodes/"+c.host, privilege)
		}
	}
	return nil, invalid("upid", "no such task")
}

func (s *Simulator) taskStatus(c call) (reply, error) {
	t, err := s.findTask(c, "Sys.Audit")
	if err != nil {
		return reply{}, err
	}
	view := t.view()
	view.Status, view.ExitStatus = "running", t.Exit
	if t.Exit != "" {
		view.Status = "stopped"
	}
	return ok(view), nil
}

func (s *Simulator) taskLog(c call) (reply, error) {
	t, err := s.findTask(c, "Sys.Audit")
	if err != nil {
		return reply{}, err
	}
	type line struct {
		N int    `json:"n"`
		T string `json:"t"`
	}
	var lines []line
	for i, text := range t.Log {
		lines = append(lines, line{N: i + 1, T: text})
	}
	if lines == nil {
		lines = []line{{N: 1, T: "no content"}}
	}
	return paged(lines, c.params), nil
}

func (s *Simulator) stopTask(c call) (reply, error) {
	t, err := s.findTask(c, "Sys.Modify")
	if err != nil {
		return reply{}, err
	}
	if t.Exit == "" {
		if c.fromNodeyard && !t.Judged && t.User != c.tokenID {
			s.violate("stopped %s, which is someone else's task", t.UPID)
		}
		s.interrupt(t)
	}
	return null(), nil
}

func (s *Simulator) interrupt(t *Task) {
	t.Fault = Fault{}
	if t.Image != nil {
		s.fail(t, failure("download failed: received interrupt"))
		return
	}
	// A live migration has unlocked the VM by the time that it is killed, and has not cleared up on the target.
	if vm, lost := s.subject(t); t.Type == TaskMigrate && len(t.Made) > 0 && lost == nil {
		delete(vm.Config, "lock")
		t.logf("ERROR: online migrate failure - block job (mirror) error: interrupted by signal")
		s.kill(t)
		return
	}
	s.fail(t, failure("received interrupt"))
}

func (s *Simulator) listTasks(c call) (reply, error) {
	var sources [][]*Task
	source := cmp.Or(c.params["source"], "archive")
	if source != "archive" {
		sources = append(sources, s.site.Tasks)
	}
	if source != "active" {
		sources = append(sources, s.site.History)
	}
	auditor := c.may("/nodes/"+c.host, "Sys.Audit")
	var rows []taskView
	for _, tasks := range sources {
		for _, t := range slices.Backward(tasks) {
			if t.Host != c.host || t.Hidden || (!auditor && t.User != c.tokenID) || !t.passes(c.params) {
				continue
			}
			row := t.view()
			if t.Exit == "" {
				// Only here is a token's ID not split.
				row.Status, row.Saved, row.User, row.TokenID = "RUNNING", "0", t.User, ""
			} else {
				row.Status, row.EndTime = t.Exit, t.Ended.Unix()
			}
			rows = append(rows, row)
		}
	}
	return paged(rows, c.params), nil
}

func (t *Task) passes(filter Params) bool {
	started := int(t.Started.Unix())
	return cmp.Or(filter["typefilter"], t.Type) == t.Type && cmp.Or(filter["vmid"], t.ID) == t.ID &&
		started >= filter.number("since", started) && started <= filter.number("until", started) &&
		strings.Contains(strings.ToLower(t.User), strings.ToLower(filter["userfilter"])) &&
		(!filter.flag("errors") || t.Exit != "OK") &&
		(!filter.has("statusfilter") || slices.Contains(splitList(strings.ToLower(filter["statusfilter"])), t.outcome()))
}

func (t *Task) outcome() string {
	switch {
	case t.Exit == "OK":
		return "ok"
	case t.Exit == "" || t.Exit == exitKilled:
		return "unknown"
	case isWarning(t.Exit):
		return "warning"
	}
	return "error"
}
