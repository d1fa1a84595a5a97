"""Signals, forks, threads and memory."""

import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import no_gpu, run_script

import lockstep


def test_ctrl_c_stops_a_call_before_it_ends():
    script = """
        import os, signal, threading, time
        import numpy as np
        import lockstep

        signal.signal(signal.SIGINT, signal.default_int_handler)
        slow = lockstep.Torch(1 << 23, type="sphere_marsaglia", zenith=(0, 0.02), device="cpu:portable")
        out = np.zeros((slow.ids, 4, 4), np.float32)

        def interrupt_once_it_runs():
            while not out[0].any():
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt_once_it_runs).start()
        try:
            slow.generate(out=out)
        except KeyboardInterrupt:
            for thread in threading.enumerate()[1:]:
                thread.join()
            print("finished" if out[-1].any() else "stopped", len(slow.generate(count=3)))
    """
    assert run_script(script) == "stopped 3\n"


def test_workers_forked_before_and_after_first_use():
    script = """
        import multiprocessing, lockstep

        def work(seed):
            try:
                return lockstep.rand(3, seed=seed, device="cpu").tolist()
            except lockstep.ForkError as error:
                return "spawn" in str(error)

        def in_workers():
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return pool.map(work, [1, 2])

        print(in_workers() == [work(1), work(2)], in_workers())
    """
    assert run_script(script) == "True [True, True]\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="NOT RUN: the modes are spelled for x86-64")
def test_the_bits_ignore_the_modes_at_loading():
    script = """
        import ctypes, hashlib, lockstep
        {}
        generator = lockstep.pytorch.Generator(1, "H100", device="cpu")
        subnormals = generator.normal(0, 2.0**-130, 3_000_000)
        print(hashlib.sha256(subnormals).hexdigest(), ctypes.CDLL("libm.so.6").fegetround())
    """
    upward_and_flushing = (
        "libm, modes = ctypes.CDLL('libm.so.6'), (ctypes.c_uint * 8)(); libm.fesetround(0x800); "
        "libm.fegetenv(modes); modes[7] |= 0x8040; libm.fesetenv(modes)"
    )
    assert run_script(script.format(upward_and_flushing)) == run_script(script.format("")).replace(" 0\n", " 2048\n")


def test_gomaxprocs_set_from_python():
    script = "import os, lockstep; os.environ['GOMAXPROCS'] = '1'; print(lockstep.Device('cpu').info.units)"
    assert run_script(script) == "1\n"


def test_many_threads(device):
    source = lockstep.Torch(100_000, device=device)
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda seed: source.generate(seed=seed % 2).tobytes(), range(16)))
    assert made == [source.generate(seed=seed).tobytes() for seed in (0, 1)] * 8


def test_threads_share_an_accumulator():
    total, other, terms = lockstep.Accumulator(), lockstep.Accumulator(), np.ones(3)
    other.add(terms, device="cpu")

    def work(_):
        for _ in range(500):
            total.add(terms, device="cpu")
            total.merge(other)
            copy = lockstep.Accumulator(bytes(total))
            assert copy.sum == copy.count and total.mean == 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert total.sum == total.count == 8 * 500 * 6


def test_threads_share_a_generator_and_close_one_device():
    shared, alone = (lockstep.pytorch.Generator(1, device="cpu") for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        drawn = list(pool.map(lambda _: shared.randn(5).tobytes(), range(400)))
        for _ in range(100):
            list(pool.map(lockstep.Device.close, [lockstep.Device("cpu")] * 8))
    assert sorted(drawn) == sorted(alone.randn(5).tobytes() for _ in range(400))


def test_the_limit_on_open_files_stays():
    script = """
        import resource, subprocess, lockstep

        def limit():
            return resource.getrlimit(resource.RLIMIT_NOFILE)[0]

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, hard))
        lockstep.version()
        at_once = limit()
        resource.setrlimit(resource.RLIMIT_NOFILE, (300, hard))
        lockstep.rand(3, device="cpu")
        print(at_once, limit(), subprocess.getoutput("ulimit -n"))
    """
    assert run_script(script) == "200 300 300\n"


def test_auto_takes_the_cpu_in_the_child_of_a_process_that_used_cuda():
    if not lockstep.devices()[0].name.startswith("cuda"):
        no_gpu("there is no GPU")
    script = """
        import ctypes, os, lockstep

        assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
        if os.fork() == 0:
            info = lockstep.Device().info
            print(info.name[:3], "forked" in info.fallback, len(lockstep.rand(3)), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_script(script) == "cpu True 3\n"


def test_100_000_calls_leave_memory_flat():
    script = """
        import contextlib, resource
        import numpy as np
        import lockstep

        carrier = np.zeros((1, 6, 4), np.float32)
        carrier.view(np.uint32)[0, 0] = 14, 0, 0, 100

        def peak_after(rounds):
            for _ in range(rounds):
                lockstep.diff(lockstep.torch(100, device="cpu"), lockstep.event(carrier, device="cpu"))
                lockstep.pytorch.Generator(1, device="cpu").randn(100)
                with contextlib.suppress(ValueError):
                    lockstep.event(carrier[0], device="cpu")
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        warm = peak_after(5_000)
        print(peak_after(20_000) - warm)
    """
    assert int(run_script(script)) < 4096  # KiB
