package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

var torchKeyHelp = map[string]string{
	"gentype": "always TORCH", "numphoton": "number of photons", "pos": "centre x,y,z in mm; the spheres ignore it", "time": "time in ns",
	"mom": "direction x,y,z", "wavelength": "wavelength in nm", "zenith": "range of the radius, or of (1 - cos θ)/2 for a sphere",
	"azimuth": "range of the angle, in turns", "radius": "radius in mm; negative points inward", "distance": "a sphere's angle of polarisation, in turns",
	"type": "disc, line, point, circle, rectangle, sphere_marsaglia or sphere",
}

func (a *app) torch() *cobra.Command {
	var flags photonFlags
	cmd := &cobra.Command{
		Use: "torch [CONFIG.json] -o photons.npy", Short: "Make the photons of a Simphony torch", Args: cobra.MaximumNArgs(1),
		Example: "  lockstep torch --type sphere --radius 5 -n 1M -o photons.npy",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.runTorch(cmd, args, &flags) },
	}
	for _, s := range storch.NewConfig().Settings() {
		help, ok := torchKeyHelp[s.Key]
		if !ok {
			help = "has no effect on the photons, as in Simphony"
		}
		cmd.Flags().StringP(s.Key, map[string]string{"numphoton": "n"}[s.Key], s.Value, help)
	}
	flags.register(cmd)
	return cmd
}

// readTorchConfig takes the defaults, then the file, then the flags.
func readTorchConfig(cmd *cobra.Command, files []string) (*storch.Config, error) {
	config := storch.NewConfig()
	for _, path := range files {
		if err := readConfigFile(config, path); err != nil {
			return nil, err
		}
	}
	for _, s := range config.Settings() {
		if flag := cmd.Flags().Lookup(s.Key); flag.Changed {
			if err := config.Set(s.Key, flag.Value.String()); err != nil {
				return nil, fmt.Errorf("--%w", err)
			}
		}
	}
	err := config.Source.Validate()
	if err != nil && len(files) > 0 {
		err = fmt.Errorf("%s: %w", inputfile.Name(files[0]), err)
	}
	return config, err
}

func readConfigFile(config *storch.Config, path string) error {
	file, err := inputfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := config.Read(file); err != nil {
		return inputerr.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

func (a *app) runTorch(cmd *cobra.Command, files []string, flags *photonFlags) error {
	config, err := readTorchConfig(cmd, files)
	if err != nil {
		return err
	}
	var settings npy.Meta
	for _, s := range config.Settings() {
		settings = settings.With(s.Key, s.Value)
	}
	opts, window, err := flags.window(config.Source.NumPhoton)
	if err != nil {
		return err
	}
	if err := flags.out.check(files...); err != nil {
		return err
	}
	a.warnOfAll(config.Warnings())
	return a.withDevice(func(dev backend.Device) error {
		return writeArray(cmd.Context(), a, flags.out, array[sphoton.Photon]{
			header: photonHeader(opts.Count), noun: "photons", maker: onDevice(dev.Info()), appendText: spellPhotons,
			batches: unlessEmpty(opts.Count, storch.Batches(cmd.Context(), dev, config.Source, opts)),
			meta:    func() npy.Meta { return runMeta(cmd, flags.out.shard, dev.Info().String(), settings, window) },
		})
	})
}

func photonHeader(n uint64) npy.Header { return npy.Header{Type: npy.F4, Shape: npy.Shape{n, 4, 4}} }
