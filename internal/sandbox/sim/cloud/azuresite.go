package cloud

import "slices"

// Names in the default Azure site.
const (
	AzureRegion             = "centralus"
	AzureRegionWithoutZones = "westcentralus"
)

// AzureVirtualMachines is the resource type of the SKUs that are machine sizes.
const AzureVirtualMachines = "virtualMachines"

// AzureSite is one subscription and its service principal. SKUs are served in the order that they have here.
type AzureSite struct {
	// PageSize limits a page of SKUs. Zero is no limit.
	PageSize int

	SubscriptionID, TenantID, ClientID, ClientSecret string
	// Denied leaves the principal able to sign in, but with no role in the subscription.
	Denied bool

	SKUs []AzureSKU
}

// AzureSKU is what one location offers under one name.
type AzureSKU struct {
	ResourceType, Name string
	// Location is spelt as in locationInfo, where the case may differ from the region's name.
	Location string
	// Zones includes the restricted ones.
	Zones        []string
	Capabilities map[string]string
	// RestrictedZones and Restricted, which covers the whole location, are closed to the subscription.
	RestrictedZones []string
	Restricted      bool
}

func defaultAzureSite() AzureSite {
	const central, westCentral = "CentralUS", "WestCentralUS"
	size := func(name, location, cpus, memoryGB string, zones ...string) AzureSKU {
		return AzureSKU{ResourceType: AzureVirtualMachines, Name: name, Location: location, Zones: zones, Capabilities: map[string]string{
			"vCPUs": cpus, "MemoryGB": memoryGB, "CpuArchitectureType": "x64", "HyperVGenerations": "V1,V2", "AcceleratedNetworkingEnabled": "True",
		}}
	}
	// Namesakes come before and after the sizes, for a client that forgets the resource type.
	namesakes := func(location string) []AzureSKU {
		return []AzureSKU{
			{ResourceType: "disks", Name: "Standard_D4s_v3", Location: location, Zones: []string{"2"}},
			{ResourceType: "disks", Name: "Standard_D8s_v3", Location: location, Zones: []string{"2"}},
			{ResourceType: "availabilitySets", Name: "Standard_A4_v2", Location: location},
		}
	}
	lastNamesake := func(location string) AzureSKU {
		return AzureSKU{ResourceType: "hostGroups/hosts", Name: "Standard_D4s_v3", Location: location, Zones: []string{"1"}}
	}

	old := size("Standard_A4_v2", central, "4", "8", "2", "3", "1")
	old.Capabilities["HyperVGenerations"], old.Capabilities["AcceleratedNetworkingEnabled"] = "V1", "False"
	gpu := size("Standard_NC4as_T4_v3", central, "4", "28", "3", "2", "1")
	gpu.RestrictedZones = []string{"3"}
	large := size("Standard_M128s", central, "128", "2048", "1", "3", "2")
	large.Restricted = true

	return AzureSite{
		PageSize:       3,
		SubscriptionID: "5ab5c000-0000-4000-8000-000000000001", TenantID: "7e4a4700-0000-4000-8000-000000000002",
		ClientID: "c11e4700-0000-4000-8000-000000000003", ClientSecret: "sandbox-client-secret",
		SKUs: slices.Concat(
			[]AzureSKU{size("Standard_D4s_v3", "eastus", "4", "16", "2", "1")},
			namesakes(westCentral),
			[]AzureSKU{size("Standard_D8s_v3", westCentral, "8", "32"), size("Standard_D4s_v3", westCentral, "4", "16"), lastNamesake(westCentral)},
			namesakes(central),
			[]AzureSKU{
				old, gpu, large,
				size("Standard_D8s_v3", central, "8", "32", "2", "3", "1"), size("Standard_D4s_v3", central, "4", "16", "3", "1", "2"), lastNamesake(central),
			},
		),
	}
}
