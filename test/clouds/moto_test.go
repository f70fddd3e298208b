package clouds_test

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/aws"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

const motoRegion = "us-east-1"

var motoBanner = regexp.MustCompile(`Running on http://(127\.0\.0\.1:\d+)\s`)

// moto is the address of a running moto_server.
type moto struct{ *net.TCPAddr }

func startMoto(t *testing.T) moto {
	t.Helper()
	program, err := exec.LookPath("moto_server")
	if err != nil && os.Getenv("NODEYARD_REQUIRE_TOOLS") != "" {
		t.Fatal("moto_server is not installed, and NODEYARD_REQUIRE_TOOLS is set")
	} else if err != nil {
		t.Skip("moto_server is not on PATH: .ci/run shows how to install it")
	}
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	server := exec.CommandContext(t.Context(), program, "--host", "127.0.0.1", "--port", "0")
	// Loading its images takes seconds, and no test needs them.
	server.Env = append(slices.DeleteFunc(os.Environ(), sdkVariable.MatchString), "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true")
	server.Stdout, server.Stderr, server.SysProcAttr = output, output, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, server.Start())
	printed := func() string {
		text, err := os.ReadFile(output.Name())
		must(t, err)
		return string(text)
	}
	t.Cleanup(func() {
		_ = server.Wait() // The end of the test's context has killed it.
		if output.Close(); t.Failed() {
			t.Log(printed())
		}
	})
	eventually(t, "moto to listen", func() bool { return motoBanner.MatchString(printed()) })
	return moto{net.TCPAddrFromAddrPort(netip.MustParseAddrPort(motoBanner.FindStringSubmatch(printed())[1]))}
}

func (m moto) account(t *testing.T) *account {
	t.Helper()
	a := &account{T: t, network: newNetwork(t), cloud: aws.Cloud, question: pool.Question{Region: motoRegion}}
	a.secret = map[string]string{"aws_access_key_id": "testing", "aws_secret_access_key": "testing", pool.EndpointKey: "http://" + m.String()}
	a.allow(m)
	return a
}

func (m moto) config(t *testing.T) awssdk.Config {
	t.Helper()
	return awssdk.Config{
		Region: motoRegion, BaseEndpoint: new("http://" + m.String()), HTTPClient: &http.Client{Transport: m.account(t).transport(nil)},
		Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", ""),
	}
}

// motoVPC has a private and a public subnet in each of three zones.
type motoVPC struct {
	zones, private, public []string
	answer                 poolv1.CloudAnswer
}

// createVPC makes one subnet public by its own table, one by the main table, and one by its tag.
func createVPC(t *testing.T, settings awssdk.Config) motoVPC {
	t.Helper()
	ctx, client := t.Context(), ec2.NewFromConfig(settings)
	created, err := client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})
	must(t, err)
	id, vpc := created.Vpc.VpcId, motoVPC{zones: []string{"us-east-1a", "us-east-1b", "us-east-1c"}}
	subnet := func(zone string, number int) string {
		made, err := client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: id, AvailabilityZone: &zone, CidrBlock: new(fmt.Sprintf("10.0.%d.0/24", number))})
		must(t, err)
		return *made.Subnet.SubnetId
	}
	for i, zone := range vpc.zones {
		vpc.private, vpc.public = append(vpc.private, subnet(zone, i)), append(vpc.public, subnet(zone, 100+i))
		vpc.answer.Subnets = append(vpc.answer.Subnets, poolv1.Subnet{ID: vpc.private[i], Zone: zone, VPC: *id})
	}
	mainTable, err := client.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{{Name: new("vpc-id"), Values: []string{*id}}}})
	must(t, err)
	table := func(subnets ...string) *string {
		made, err := client.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: id})
		must(t, err)
		for _, subnet := range subnets {
			_, err := client.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: made.RouteTable.RouteTableId, SubnetId: &subnet})
			must(t, err)
		}
		return made.RouteTable.RouteTableId
	}
	table(slices.Concat(vpc.private, vpc.public[2:])...)
	gateway, err := client.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{})
	must(t, err)
	_, err = client.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{VpcId: id, InternetGatewayId: gateway.InternetGateway.InternetGatewayId})
	must(t, err)
	for _, open := range []*string{table(vpc.public[0]), mainTable.RouteTables[0].RouteTableId} {
		_, err := client.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: open, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: gateway.InternetGateway.InternetGatewayId})
		must(t, err)
	}
	_, err = client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: vpc.public[2:], Tags: []types.Tag{{Key: new("kubernetes.io/role/elb"), Value: new("1")}}})
	must(t, err)
	return vpc
}

func (v motoVPC) question(subnets ...[]string) pool.Question {
	return pool.Question{Region: motoRegion, Zones: v.zones, Subnets: slices.Concat(subnets...)}
}

func TestAgainstMoto(t *testing.T) {
	m := startMoto(t)
	vpc := createVPC(t, m.config(t))
	sixZones := []string{"us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d", "us-east-1e", "us-east-1f"}

	t.Run("zones", func(t *testing.T) { m.account(t).wantAnswer(poolv1.CloudAnswer{Zones: sixZones}) })
	t.Run("subnets", func(t *testing.T) {
		a := m.account(t)
		for _, a.question = range []pool.Question{vpc.question(vpc.private), vpc.question(vpc.public, vpc.private)} {
			a.wantAnswer(vpc.answer)
		}
	})
	t.Run("subnets that do not fit", func(t *testing.T) {
		a := m.account(t)
		unknown := []string{"subnet-0123456789abcdef0"}
		a.question = vpc.question(unknown)
		a.wantProblem(poolv1.SubnetsNotFoundReason, "find "+unknown[0]+" in")
		// Of several, moto names any one, even one that exists.
		a.question = vpc.question(vpc.private[:2], unknown)
		a.wantProblem(poolv1.SubnetsNotFoundReason)
		a.question = vpc.question(vpc.private[:2], vpc.public[:1])
		a.wantProblem(poolv1.MoreThanOneSubnetForZoneReason, "zone us-east-1a")
		a.question = vpc.question(vpc.private[:2], vpc.public)
		a.wantProblem(poolv1.NoSubnetForAvailabilityZoneReason, "zone us-east-1c")
	})
	// moto checks no signature, but it keeps accounts apart. So only the role can see these subnets.
	t.Run("role", func(t *testing.T) {
		const role = "arn:aws:iam::210987654321:role/pools"
		settings := m.config(t)
		settings.Credentials = awssdk.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), role))
		theirs, a := createVPC(t, settings), m.account(t)
		a.question = theirs.question(theirs.public, theirs.private)
		a.wantProblem(poolv1.SubnetsNotFoundReason)
		a.secret["role_arn"], a.secret["external_id"] = role, "external"
		a.wantAnswer(theirs.answer)
	})
	t.Run("plan with the cloud's zones", func(t *testing.T) {
		var zones []string
		for _, spec := range m.plan(t, "") {
			zones = append(zones, spec.Placement.AvailabilityZone)
		}
		if !slices.Equal(zones, sixZones) {
			t.Errorf("the sets are in %v, want %v", zones, sixZones)
		}
	})
	t.Run("plan with the zones of the installer's subnets", func(t *testing.T) {
		for i, name := range []string{"c-private-us-east-1a", "c-subnet-private-us-east-1b"} {
			_, err := ec2.NewFromConfig(m.config(t)).CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: vpc.private[i : i+1], Tags: []types.Tag{{Key: new("Name"), Value: &name}}})
			must(t, err)
		}
		if specs := m.plan(t, ""); len(specs) != 2 || specs[1].Placement.AvailabilityZone != "us-east-1b" {
			t.Errorf("the sets are %+v", specs)
		}
	})
	t.Run("plan with subnets", func(t *testing.T) {
		var got []poolv1.Subnet
		for _, spec := range m.plan(t, fmt.Sprintf("zones: [%s], subnets: [%s]", strings.Join(vpc.zones, ","), strings.Join(slices.Concat(vpc.public, vpc.private), ","))) {
			got = append(got, poolv1.Subnet{ID: awssdk.ToString(spec.Subnet.ID), Zone: spec.Placement.AvailabilityZone, VPC: vpc.answer.Subnets[0].VPC})
		}
		if !slices.Equal(got, vpc.answer.Subnets) {
			t.Errorf("the sets are in %v, want %v", got, vpc.answer.Subnets)
		}
	})
}

// plan returns the provider specs of the sets that a new pool would get.
func (m moto) plan(t *testing.T, placement string) []*machinev1.AWSMachineProviderConfig {
	t.Helper()
	a, rig := m.account(t), planrig.New(t, configv1.AWSPlatformType, "c", motoRegion)
	site := rig.Site(rig.Pool("infra", "replicas: 6, platform: {aws: {type: m6i.large, rootVolume: {size: 120, type: gp3}, "+placement+"}}"))
	plan := pool.New(pool.Input{Site: site, Actuator: aws.Cloud.Actuator(site), Ask: func(question pool.Question) (*poolv1.CloudAnswer, error) {
		a.question = question
		return a.ask(t.Context())
	}})
	if len(plan.Obstacles) > 0 {
		t.Fatal(pool.Join(plan.Obstacles))
	}
	var specs []*machinev1.AWSMachineProviderConfig
	for _, change := range plan.Changes {
		rig.Apply(change)
	}
	for _, set := range planrig.All[*machinev1.MachineSet](rig) {
		spec, ok := pool.Decode[machinev1.AWSMachineProviderConfig](set.Spec.Template.Spec.ProviderSpec, "AWSMachineProviderConfig")
		if !ok {
			t.Fatalf("%s has no provider spec for AWS", set.Name)
		}
		specs = append(specs, spec)
	}
	return specs
}
