package cloud

// Names in the default GCP site.
const (
	GCPRegion  = "europe-west1"
	GCPProject = "sandbox-project"
)

// GCPSite is one project and its service account. Zones are served in the order that they have here.
type GCPSite struct {
	// PageSize limits a page of zones. Zero is no limit.
	PageSize int

	Project string
	// Account is the service account's email address.
	Account string
	// Denied leaves the account able to sign in, but with no role in the project.
	Denied bool

	Zones []GCPZone
}

// GCPZone is a zone.
type GCPZone struct {
	Name string
	// Region is a name. The API shows a URL.
	Region string
	Status GCPZoneStatus
}

// GCPZoneStatus is the health of a zone.
type GCPZoneStatus string

// The states of a zone.
const (
	GCPZoneUp   GCPZoneStatus = "UP"
	GCPZoneDown GCPZoneStatus = "DOWN"
)

func defaultGCPSite() GCPSite {
	return GCPSite{
		PageSize: 2, Project: GCPProject, Account: "nodeyard@" + GCPProject + ".iam.gserviceaccount.com",
		Zones: []GCPZone{
			{"us-central1-c", "us-central1", GCPZoneUp},
			{"us-central1-a", "us-central1", GCPZoneUp},
			{"us-central1-f", "us-central1", GCPZoneUp},
			{"us-central1-b", "us-central1", GCPZoneUp},
			// This region's name starts with GCPRegion.
			{"europe-west10-c", "europe-west10", GCPZoneUp},
			{"europe-west10-a", "europe-west10", GCPZoneUp},
			{"europe-west10-b", "europe-west10", GCPZoneUp},
			{"europe-west1-a", GCPRegion, GCPZoneDown},
			{"europe-west1-d", GCPRegion, GCPZoneUp},
			{"europe-west1-b", GCPRegion, GCPZoneUp},
			{"europe-west1-c", GCPRegion, GCPZoneUp},
		},
	}
}
