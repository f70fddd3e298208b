package hivelocity

import (
	"encoding/json"
	"net/url"
)

// The API has two views of a device, and neither is complete.

// device is the view under /device/.
type device struct {
	ID        int64  `json:"deviceId"`
	ClientID  int64  `json:"clientId"`
	Hostname  string `json:"hostname"`
	PrimaryIP string `json:"primaryIp"`
	Tags      tags   `json:"tags"`
	Power     word   `json:"powerStatus"`
	IsReload  bool   `json:"isReload"`
	// Stage is empty for a device that only support can reload. A list may also leave it out.
	Stage     word `json:"spsStatus"`
	Status    word `json:"status"`
	Cancelled bool `json:"hasCancellation"`
}

// hardware is as much of the view under /bare-metal-devices/ as is kept in memory.
type hardware struct {
	ID        int64  `json:"deviceId"`
	Location  string `json:"locationName"`
	ProductID int64  `json:"productId"`
}

// installation is that view with the last reload's script, which holds secrets.
type installation struct {
	hardware
	OSName string `json:"osName"`
	Script string `json:"script"`
}

// word is a string. The spec gives some such fields other types, which read as empty.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(w)) != nil {
		*w = ""
	}
	return nil
}

type tagList struct {
	Tags tags `json:"tags"`
}

type powerReply struct {
	Power word `json:"powerStatus"`
}

type reloadRequest struct {
	Hostname    string `json:"hostname"`
	OSName      string `json:"osName"`
	Script      string `json:"script"`
	SSHKeyID    int64  `json:"publicSshKeyId,omitempty"`
	Tags        tags   `json:"tags"`
	ForceReload bool   `json:"forceReload"`
}

type operatingSystem struct {
	Name     string `json:"name"`
	Features struct {
		CloudInit bool `json:"cloudInit"`
	} `json:"operatingSystemFeatures"`
}

type sshKey struct {
	ID   int64  `json:"sshKeyId"`
	Name string `json:"name"`
}

type location struct {
	Code string `json:"code"`
}

type event struct {
	Time   int64  `json:"time"`
	Action string `json:"action"`
}

const (
	devicesPath   = "/device/"
	bareMetalPath = "/bare-metal-devices/"
)

func devicePath(id string) string { return devicesPath + url.PathEscape(id) }

func installationPath(id string) string { return bareMetalPath + url.PathEscape(id) }
