package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
)

var devices = newHandles[backend.Device]("device")

// begin looks up the two handles that most calls have.
func begin(deviceID, tokenID C.handle) (context.Context, backend.Device, error) {
	dev, deviceErr := devices.get(deviceID)
	ctx, tokenErr := contextOf(tokenID)
	return ctx, dev, cmp.Or(deviceErr, tokenErr)
}

func describe(info backend.Info) C.lockstep_device_info {
	described := C.lockstep_device_info{units: C.uint64_t(info.Units), memory: C.uint64_t(info.Memory)}
	copyText(described.name[:], info.Name)
	copyText(described.model[:], info.Model)
	copyText(described.driver[:], info.Driver)
	if info.Fallback != nil {
		copyText(described.fallback[:], info.Fallback.Error())
	}
	return described
}

//export goDevices
func goDevices(list *C.lockstep_device_info, capacity C.size_t, count *C.size_t) C.int {
	return report(func() error {
		room, err := sliceAt(list, uint64(capacity), "list")
		if err := cmp.Or(err, need(count, "count")); err != nil {
			return err
		}
		infos, _ := lockstep.Devices() // opening a GPU says why there is none
		for i := range min(len(room), len(infos)) {
			room[i] = describe(infos[i])
		}
		*count = C.size_t(len(infos))
		return nil
	})
}

//export goDeviceOpen
func goDeviceOpen(name *C.const_char, result *C.handle) C.int {
	return devices.add(result, func() (backend.Device, error) { return lockstep.Open(cmp.Or(C.GoString(name), "auto")) })
}

//export goDeviceDescribe
func goDeviceDescribe(id C.handle, info *C.lockstep_device_info) C.int {
	return devices.with(id, func(dev backend.Device) error { return give(info, "info", describe(dev.Info())) })
}

//export goDeviceClose
func goDeviceClose(id C.handle) C.int { return devices.remove(id, backend.Device.Close) }
