package rules

import (
	"fmt"
	"path/filepath"

	"pisetup/internal/config"
)

// inConfig places a finding at a path of config.yaml.
func (j *judge) inConfig(finding Finding, path []string) {
	finding.File, finding.Line = filepath.Join(j.Dir, config.Path), j.Config.Line(path...)
	j.add(finding)
}

func checkHosts(j *judge) {
	network, proxy := j.Config.Network, j.Config.Names.Proxy
	check := func(key string, hosts []config.Host) {
		for i, host := range hosts {
			if host.TooWide() {
				message := fmt.Sprintf("network.%s has %s, which is as wide as a top-level domain", key, host)
				j.inConfig(Finding{Rule: wideHost, Service: proxy, Message: message}, at("network", key, i))
			}
		}
	}
	check("allow", network.Allow)
	check("private", network.Private)
	if network.Mode == config.ModeLog {
		j.inConfig(Finding{Rule: wideHost, Service: proxy, Message: "the proxy lets every public host through",
			Waived: "network.mode is log"}, at("network", "mode"))
	}
}

func checkWaivers(j *judge) {
	for i, waiver := range j.Config.Waivers {
		if j.ruleIndex(waiver.Rule) < 0 {
			j.inConfig(Finding{Rule: badWaiver, Message: fmt.Sprintf("there is no rule %q to waive", waiver.Rule)}, at("waivers", i))
		}
	}
}

func checkDisplaced(j *judge) {
	if by := j.Displaced; by != nil {
		j.add(Finding{Rule: Displaced, Message: by.Message, File: by.File, Line: by.Line})
	}
}
