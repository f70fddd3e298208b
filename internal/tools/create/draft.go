package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/install"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// chooseDir keeps the directory of an earlier run while that has the manifest.
func (r *run) chooseDir() error {
	earlier := r.record.Dir
	dir, err := filepath.Abs(cmp.Or(r.Dir, r.Name))
	if err != nil {
		return err
	}
	hasManifest := func(dir string) bool { return exists(filepath.Join(dir, clusterFile)) }
	// The same relative path means the same directory, wherever the command is run again.
	named := r.Dir != "" && r.Dir != r.record.DirFlag
	switch {
	case earlier == "" || sameFile(earlier, dir):
	case named && r.record.Phase != drafted && !hasManifest(dir):
		return fmt.Errorf("the cluster %s exists already, with its files in %s: leave out --dir, or choose another name for another cluster", r.Name, earlier)
	case named || (!hasManifest(earlier) && (r.record.Phase == drafted || hasManifest(dir))):
	case r.record.Phase == drafted && hasManifest(dir):
		return fmt.Errorf("both %s and %s have a manifest for %s: choose one by giving --dir its full path", earlier, dir, r.Name)
	default:
		dir = earlier
	}
	r.record.DirFlag = cmp.Or(r.Dir, r.record.DirFlag)
	// The earlier answers say nothing about somebody else's manifest.
	if r.record.Dir = dir; r.record.Phase == drafted && !sameFile(earlier, dir) && !r.mayWrite(clusterFile, nil) {
		r.record.Said, r.record.Planned = Answers{}, Answers{}
	}
	return nil
}

// draft leaves the files in the directory. It writes them anew only if the answers have changed.
func (r *run) draft(ctx context.Context) error {
	if !r.mayWrite(kubeconfigFile, nil) {
		return fmt.Errorf("%s belongs to another cluster, or has been changed: choose another name or --dir or, if that cluster is gone, delete the file", shown(r.path(kubeconfigFile)))
	}
	path, changed := shown(r.path(clusterFile)), strings.Join(r.Answers.changedFrom(r.record.Planned), ", ")
	untouched := r.mayWrite(clusterFile, nil)
	switch {
	case !exists(r.path(clusterFile)):
		// Whoever deletes the manifest wants to start over.
		return r.plan(ctx, r.Answers)
	case untouched && (changed != "" || r.record.Planned.On == ""):
		return r.plan(ctx, r.Answers.over(r.record.Said))
	case changed != "" && r.record.Planned.On != "":
		return fmt.Errorf("%s has been edited, and %s would overwrite it: make that change in the file and leave the flag out, or delete the file to start over", path, changed)
	case r.record.Planned.On == "" && !r.Answers.onlyCredentials():
		return fmt.Errorf("%s exists, and %s would overwrite it: to create the cluster from that file, leave the flags out; or choose another --dir", path, changed)
	}
	r.User.Say("Going on with " + path + ".")
	return r.restoreFiles()
}

func (a Answers) onlyCredentials() bool {
	a.ProxmoxCredentials, a.MAASCredentials = "", ""
	return len(a.byFlag()) == 0
}

// plan discovers and asks, and then writes the files.
func (r *run) plan(ctx context.Context, said Answers) (err error) {
	if said.On, err = chooseLayout(ctx, r.User, said); err != nil {
		return err
	}
	if err := said.checkTogether(); err != nil {
		return err
	}
	files, err := said.credentialsFiles(said.On.backends())
	if err != nil {
		return err
	}
	r.User.Step("Discovering the site")
	sites, err := r.openSites(ctx, files)
	if err != nil {
		return err
	}
	if err := r.checkNameOnSites(ctx, sites, nil); err != nil {
		return err
	}
	options, err := r.Manager.Options(manager.Backends[0])
	if err != nil {
		return err
	}
	transport := r.Manager.Transport
	if transport == nil {
		transport = manager.Transports(options.BackendProxy)
	}
	p := &planner{plan: plan{Answers: said, Name: r.Name}, said: said, user: r.User, web: transport(nil), checkDomain: r.checkDomain, simulatedImage: r.SimulatedImage}
	if err := p.complete(ctx, sites); err != nil {
		return err
	}
	for i, s := range sites {
		p.facts = slices.Insert(p.facts, i, Fact{"Site", s.String()})
	}
	r.User.ShowFacts(p.facts)
	for _, note := range p.notes {
		r.User.Say(note)
	}
	return r.writePlan(p, files)
}

func (r *run) writePlan(p *planner, files []credentials.File) error {
	cluster, err := renderCluster(p.plan)
	class, err2 := renderClass(p.Class(), p.Namespace)
	secrets, err3 := renderSecrets(p.Name, p.Namespace, files)
	if err := cmp.Or(err, err2, err3); err != nil {
		return err
	}
	r.User.Step("Writing " + shown(r.path(clusterFile)))
	// Until the files are complete, they match no answers.
	r.record.Planned = Answers{}
	if err := r.write(map[string][]byte{clusterFile: cluster, classFile: class, secretFile: secrets}); err != nil {
		return err
	}
	r.record.Said, r.record.Planned = p.said, p.Answers
	return r.save()
}

func (a Answers) credentialsFiles(backends []credentials.Backend) ([]credentials.File, error) {
	var files []credentials.File
	for _, backend := range backends {
		file, err := credentials.Load(backend, map[credentials.Backend]string{credentials.Proxmox: a.ProxmoxCredentials, credentials.MAAS: a.MAASCredentials}[backend])
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// restoreFiles writes what a manifest needs and lacks, as when it comes from Git.
func (r *run) restoreFiles() error {
	b, err := r.readBlueprint()
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if class := b.cluster.Spec.Topology.ClassRef.Name; !exists(r.path(classFile)) && (class == install.ClassOnProxmox || class == install.ClassOnMAAS) {
		if files[classFile], err = renderClass(class, b.cluster.Namespace); err != nil {
			return err
		}
	}
	if files[secretFile], err = r.currentSecrets(b); err != nil {
		return err
	}
	return r.write(files)
}

// currentSecrets has the credentials as they are now, since `nodeyard prepare` may have been run again. It returns nil
// to leave the file as it is.
func (r *run) currentSecrets(b *blueprint) ([]byte, error) {
	present, named := exists(r.path(secretFile)), r.Answers.ProxmoxCredentials != "" || r.Answers.MAASCredentials != ""
	if !named && (!r.mayWrite(secretFile, nil) || (!present && len(b.credentials()) > 0)) {
		return nil, nil
	}
	// A Secret of another name is one that the user keeps in the management cluster.
	backends := slices.DeleteFunc(Mixed.backends(), func(backend credentials.Backend) bool { return b.secretNames()[backend] != r.Name+"-"+string(backend) })
	prepared, err := r.Answers.over(r.record.Said).credentialsFiles(backends)
	switch {
	case errors.Is(err, fs.ErrNotExist) && present && !named:
		return nil, nil
	case err != nil || len(prepared) == 0:
		return nil, err
	}
	return renderSecrets(r.Name, b.cluster.Namespace, prepared)
}

// fitClass takes the workers of a back end that the management cluster lacks out of the class's file.
func (r *run) fitClass(b *blueprint, m management) (*blueprint, error) {
	lacking := slices.DeleteFunc([]string{install.WorkersOnProxmox, install.WorkersOnMAAS}, func(name string) bool { return slices.Contains(m.backends, name) })
	for backend := range b.secretNames() {
		if slices.Contains(lacking, string(backend)) {
			return nil, fmt.Errorf("the management cluster's Nodeyard has no %s: install that back end there, or pass --bootstrap", product(backend))
		}
	}
	if len(lacking) == 0 || len(b.class.objects) == 0 || !r.mayWrite(classFile, nil) {
		return b, nil
	}
	class, err := renderClass(b.cluster.Spec.Topology.ClassRef.Name, b.cluster.Namespace, lacking...)
	if err == nil {
		err = r.write(map[string][]byte{classFile: class})
	}
	if err != nil {
		return nil, err
	}
	return r.readBlueprint()
}
