package hivelocity

import "time"

// Quirks switch what no source settles about the real API. The zero value is the likeliest
// behaviour, and a driver has to work under all of them.
type Quirks struct {
	// WrongKeyStatus answers a wrong or missing key. Zero means 401.
	WrongKeyStatus int
	// UnknownDeviceStatus answers an unknown ID on /device/{id}, its tags and its power. Zero means 404.
	UnknownDeviceStatus int
	// RefusalStatus answers a power action or a reload that the device's state forbids. Zero means 400.
	RefusalStatus int
	// MissingSlashRedirects answers a collection without its slash with 308 instead of 404.
	MissingSlashRedirects bool

	// ListLag is how stale GET /device/ is.
	ListLag time.Duration
	// ListOmitsState gives that list a null powerStatus and spsStatus, and a false isReload.
	ListOmitsState bool
	// ReadLag is how long tags and script stay stale after a write through the API.
	ReadLag time.Duration

	// ExtraReloadLag lengthens the time for which an accepted reload does not show.
	ExtraReloadLag time.Duration
	// ScriptShownLate shows the new script, host name, OS and key only when the reload ends.
	ScriptShownLate bool
	// ScriptShownWithCRLF shows a script with other line ends than it was sent with.
	ScriptShownWithCRLF bool
	// IsReloadOnlyEarly has isReload false from WAIT_FOR_PXE on.
	IsReloadOnlyEarly bool
	// IsReloadAfterFailure has isReload true for a FAILED device.
	IsReloadAfterFailure bool
	// PowerOnDuringLag powers a device on as soon as its reload is accepted, not at WAIT_FOR_PXE.
	PowerOnDuringLag bool
	// HangsEarly has reloads get stuck in RESERVED, before the power comes on, not in PROVISION_STARTED.
	HangsEarly bool
	// ReloadChangesAddress gives a device another primary IP when its reload ends.
	ReloadChangesAddress bool
	// ReloadWipesAllDisks has a reload wipe the data disks too.
	ReloadWipesAllDisks bool
	// OmittedFieldsCleared has a PUT clear the tags, script and key that it leaves out.
	OmittedFieldsCleared bool
	// ReloadDuringReloadAccepted has a second reload replace a running one.
	ReloadDuringReloadAccepted bool
	ReloadOfFailedRefused      bool
	ReloadInVLANRefused        bool
	// MaxScriptBytes is zero for no limit.
	MaxScriptBytes int

	// ShutdownDuringReloadRefused refuses it. Otherwise an installer that loses power is stuck until a boot.
	ShutdownDuringReloadRefused bool
	// RedundantPowerAccepted accepts a boot while on, and takes a reboot while off for a boot.
	RedundantPowerAccepted bool
	// PowerSkipsPending shows the former power state until a change has ended.
	PowerSkipsPending bool

	// TagsSorted sorts tags and removes duplicates.
	TagsSorted bool
	// MaxTagLength and MaxTags are zero for no limit.
	MaxTagLength, MaxTags int
	// OnlyKnownTagCharacters refuses all but those seen in use: letters, digits and "=:-_".
	OnlyKnownTagCharacters bool

	EventsNewestFirst        bool
	EventTimesInMilliseconds bool
}
