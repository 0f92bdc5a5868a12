"""The R package as its users meet it: built, installed, and run in an R of its own."""

import inspect
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import pymetatip as mt

ROOT = Path(__file__).resolve().parents[2]
SEPARATE = "use_pymetatip(Sys.getenv('RETICULATE_PYTHON'), separate = TRUE)"


def test_r_cmd_check_is_clean_and_runs_the_testthat_tests(tarball, r_environment, tmp_path):
    # An empty repository on disk keeps the check off the network.
    (tmp_path / "src/contrib").mkdir(parents=True)
    (tmp_path / "src/contrib/PACKAGES").touch()
    names = ("CRAN", "BioCsoft", "BioCann", "BioCexp")
    repositories = ", ".join(f'{name} = "{tmp_path.as_uri()}"' for name in names)
    (tmp_path / "profile").write_text(f"options(repos = c({repositories}))\n")
    done = subprocess.run(
        ["R", "CMD", "check", "--no-manual", tarball],
        cwd=tmp_path,
        env=r_environment | {"R_PROFILE_USER": str(tmp_path / "profile")},
        capture_output=True,
        text=True,
    )
    assert "Status: OK" in done.stdout, done.stdout
    assert "unable to access" not in done.stdout + done.stderr
    assert "WARN 0 | SKIP 0" in (tmp_path / "metatip.Rcheck/tests/testthat.Rout").read_text()


def test_every_public_function_and_option_is_in_r():
    public = (ROOT / "r_bridge/R/public.R").read_text()
    for name in mt.__all__:
        if inspect.isfunction(function := getattr(mt, name)):
            assert f'("{name}"' in public, f"add {name} to r_bridge/R/public.R"
            if f'analysis("{name}"' in public:
                words = set(re.findall(r"\w+", (ROOT / f"r_bridge/man/{name}.Rd").read_text()))
                options = set(inspect.signature(function).parameters) - {"columns", "options"}
                assert options <= words, f"describe {options - words} in r_bridge/man/{name}.Rd"


def test_python_r_and_the_shell_give_the_same_numbers(rscript, tmp_path):
    saved, figure = tmp_path / "tip.rds", tmp_path / "tip.png"
    rscript(
        """fit <- with(example_data("mers"), metafor::rma(
          measure = "RR", ai = events_t, n1i = n_t, ci = events_c, n2i = n_c, slab = study))
        saveRDS(fit |> tipping_point(seed = 7), args[1])""",
        saved,
    )
    shell = [sys.executable, "-m", "pymetatip", "tipping", "--example", "mers", "--seed", "7"]
    from_shell = json.loads(subprocess.check_output([*shell, "--json"]))
    again = rscript(
        f"""tip <- readRDS(args[1]); text <- capture.output(tip, summary(tip))
        stopifnot(any(grepl("Your fit", text)), !isNamespaceLoaded("reticulate"))
        {SEPARATE}; png(args[2]); plot(tip); invisible(dev.off())
        save_result(tip, args[3]); tables <- tip[c("original", "curve", "ranges")]
        cat(jsonlite::toJSON(tables, digits = I(17), na = "null"))""",
        saved,
        figure,
        tmp_path / "tip.json",
    )
    back = json.loads((tmp_path / "tip.json").read_text())
    from_python = json.loads(mt.tipping_point(mt.example("mers"), seed=7).to_json())
    for name, rows in json.loads(again.stdout).items():
        assert rows == from_python[name] == from_shell[name] == back[name]
    assert back["column_types"] == from_python["column_types"]
    assert figure.stat().st_size > 10_000


def bare(environment, **more):
    """An environment in which nothing is activated and only ASCII is native."""
    kept = ("HOME", "R_LIBS", "XDG_CACHE_HOME", "PYMETATIP_CACHE", "TMPDIR")
    found = {name: environment[name] for name in kept if name in environment}
    return found | {"PATH": "/usr/bin:/bin", "LC_ALL": "C"} | more


ONE_CALL = r"""
use_pymetatip(args[1], separate = as.logical(args[2]))
outcomes <- data.frame(
  study = c("\u738b", rawToChar(as.raw(c(0x4b, 0xc3, 0xb6))), "c"),
  y_a = c(1, 2, NA), se_a = c(1, 1, NA), y_b = 1:3, se_b = 1, corr = 0.5
)
bos <- borrowing_of_strength(outcomes, method = "common")
stopifnot(identical(unique(bos$weights$study), c("\u738b", "K\u00f6", "c")))
setwd(tempdir()); plot(bos, path = "here.png"); stopifnot(file.exists("here.png"))
cat(tryCatch(read_arms(outcomes), metatip_input_error = function(e) "refused"), bos$summary$bos)
"""


def assert_one_call_worked(done):
    table = {"y_a": [1, 2, None], "se_a": [1, 1, None], "y_b": [1, 2, 3], "se_b": 1, "corr": 0.5}
    wanted = mt.borrowing_of_strength(pd.DataFrame(table), method="common").summary["bos"]
    refused, *bos = done.stdout.split()
    assert refused == "refused"
    assert list(map(float, bos)) == pytest.approx(list(wanted), abs=1e-5)


@pytest.mark.parametrize("separate", [False, True])
def test_one_call_finds_python_and_cmdstan(rscript, r_environment, separate):
    program = shutil.which("Rscript")
    done = rscript(ONE_CALL, sys.prefix, separate, env=bare(r_environment), program=program)
    assert_one_call_worked(done)


def test_one_call_serves_the_systems_own_r(rscript, r_environment, tarball, tmp_path):
    environment = bare(r_environment, R_LIBS=str(tmp_path))
    install = ["/usr/bin/R", "CMD", "INSTALL", f"--library={tmp_path}", tarball]
    if not Path(install[0]).exists() or subprocess.run(install, env=environment).returncode:
        pytest.skip("needs an R in /usr/bin with reticulate, processx, png, rlang and generics")
    done = rscript(ONE_CALL, sys.prefix, False, env=environment, program="/usr/bin/Rscript")
    assert_one_call_worked(done)


def test_a_python_without_pymetatip_is_named_and_then_forgotten(rscript, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    done = rscript(
        f"""{SEPARATE}
        cat(tryCatch(use_pymetatip(args[1], separate = TRUE), error = conditionMessage))
        cat(nrow(example_data("mers")))""",
        tmp_path,
    )
    assert "pymetatip did not start" in done.stdout and done.stdout.endswith("8")


@pytest.mark.parametrize("setup", ["", SEPARATE], ids=["embedded", "separate"])
def test_a_review_on_two_cores_leaves_nothing_behind_when_r_ends(rscript, setup):
    done = rscript(
        f"""{setup}
        two <- rbind(cbind(example_data("mers"), of = "x"), cbind(example_data("mers"), of = "y"))
        for (again in 1:2) review <- run_review(two, by = of, model = "contrast", cores = 2)
        stopifnot(nrow(review$summary) == 2)
        cat(Sys.getpid(), ps::ps_children(ps::ps_handle()) |> vapply(ps::ps_pid, 1L))"""
    )
    assert "2/2" in done.stderr and "leaked" not in done.stderr
    for process in done.stdout.split():
        assert not list(Path("/dev/shm").glob(f"*[-_]{process}[-_]*"))


def stan_runs(process):
    found = []
    for child in process.children(recursive=True):
        try:
            found += [child] * any("num_warmup" in word for word in child.cmdline())
        except psutil.NoSuchProcess:
            continue
    return found


@pytest.mark.parametrize("setup", ["", SEPARATE], ids=["embedded", "separate"])
def test_an_interrupt_leaves_no_process_and_r_goes_on(r_environment, setup):
    script = f"""library(metatip); {setup}
    many <- example_data("masks")[rep(1:26, 40), -1]
    tryCatch(tipping_point(many, method = "nuts"), interrupt = function(i) cat("interrupted "))
    cat(nrow(example_data("mers")), "\\n"); invisible(readLines("stdin"))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen(["Rscript", "-e", script], env=r_environment, **pipes) as r:
        while not (runs := stan_runs(r)):
            assert r.poll() is None
            time.sleep(0.1)
        time.sleep(0.3)
        runs += stan_runs(r)
        r.send_signal(signal.SIGINT)  # to R alone, as RStudio sends it
        assert r.stdout.readline().split() == ["interrupted", "8"]
        assert stan_runs(r) == []
        assert not [run for run in runs if run.is_running() and run.status() != "zombie"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("vignettes/*.Rmd")), ids=lambda path: path.stem)
def test_a_vignette_renders_with_its_figures(rscript, path, tmp_path):
    page = tmp_path / "page.html"
    rscript(
        f"""{SEPARATE}
        rmarkdown::render(args[1], output_file = args[2], intermediates_dir = tempdir())""",
        path,
        page,
    )
    text = page.read_text(encoding="utf-8")
    assert "Verdict:" in text and "data:image/png" in text
