#include "base/memory.h"
#include "base/random.h"
#include "tests/support/support.h"
#include "traces/power/measure.h"

#define SMI "timestamp, index, power.draw [W]\n"
#define AT "2026/07/18 17:58:"

typedef struct {
    PowerMeasure total;
    size_t devices;
    Error said; // the error, or else the notes
    bool ok;
} Reading;

static Reading read_between(const char *content, PowerLogOptions options, double from_s,
                            double to_s) {
    Reading reading = {0};
    PowerLog log;
    reading.ok = power_log_read(scratch_file("log", content), &options, &log, &reading.said) &&
                 power_measure_log(&log, from_s, to_s, &reading.total, NULL, &reading.said);
    reading.devices = log.device_count;
    for (size_t i = 0; reading.ok && i < log.notes.count; i++)
        error_prefix(&reading.said, "%s", log.notes.items[i]);
    power_log_free(&log);
    return reading;
}

static Reading read_with(const char *content, PowerLogOptions options) {
    const Reading reading = read_between(content, options, 0, INFINITY);
    cr_assert(reading.ok, "%s in:\n%s", reading.said.message, content);
    return reading;
}

static Reading read_log(const char *content) {
    return read_with(content, (PowerLogOptions){0});
}

Test(power_log, only_the_last_row_may_be_cut_short) {
    static const char *const cuts[] = {AT "0", AT "02.000, 0", AT "02.000, 0,\"30"};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        char log[256];
        snprintf(log, sizeof log, SMI AT "00.000, 0, 300 W\n" AT "01.000, 0, 300 W\n%s", cuts[i]);
        const Reading reading = read_log(log);
        assert_near(reading.total.energy_j, 300, 1e-12);
        assert_contains(reading.said.message, ":4: the last row is cut short");
    }
    static const char *const faults[] = {
        SMI AT "00.000, 0, 300 W\n" AT "01.000, 0\n" AT "02.000, 0, 300 W\n",
        SMI AT "00.000, 0, 300 W\n" AT "01.000, 0, 300 W\n" AT "02.000, 0, 300 W, 7\n"};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        cr_assert_not(read_between(faults[i], (PowerLogOptions){0}, 0, INFINITY).ok, "%s",
                      faults[i]);
}

Test(power_log, a_missing_reading_is_a_gap_and_never_zero) {
    static const char *const marks[] = {"[N/A]",           "N/A", "[Not Supported]",
                                        "[Unknown Error]", "",    "9223372036854775794",
                                        "140737488355328"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char log[256];
        snprintf(log, sizeof log,
                 SMI AT "00.000, 0, 300 W\n" AT "01.000, 0, %s\n" AT "02.000, 0, 300 W\n",
                 marks[i]);
        const PowerMeasure total = read_log(log).total;
        assert_near(total.energy_j, 600, 1e-12);
        cr_assert(total.gaps == 1 && total.readings == 2 && total.gap_s == 1);
    }
}

// In each, one GPU goes 100, 200, 300 W and another stays at 50 W, for two seconds.
Test(power_log, every_format_gives_the_same_energy) {
    static const char *const logs[] = {
        SMI AT "00.000, 0, 100 W\n" AT "00.000, 1, 50 W\n" SMI AT "01.000, 0, 200 W\n" AT
               "01.000, 1, 50 W\n" AT "02.000, 0, 300 W\n" AT "02.000, 1, 50 W\n" AT "03.0",
        AT "00.500, 7 %, 100.00 W\n" AT "00.501, 0 %, 50.00 W\n" AT "01.500, 7 %, 200.00 W\n" AT
           "01.501, 0 %, 50.00 W\n" AT "02.500, 7 %, 300.00 W\n" AT "02.501, 0 %, 50.00 W\n",
        "power.limit [W],module.power.draw.average [W],power.draw [W],uuid,timestamp\n"
        "700,900,100,GPU-a,0\n700,900,50,GPU-b,0\n700,900,200,GPU-a,1\n700,900,50,GPU-b,1\n"
        "700,900,300,GPU-a,2\n700,900,50,GPU-b,2\n",
        "t,gpu,power.draw.instant [W],power.draw [W],power.draw.average [W]\n"
        "0,0,9,100,9\n0,1,9,50,9\n2,0,9,300,9\n2,1,9,50,9\n",
        "# gpu pwr gtemp\n# Idx W C\n 0 100 -\n 1 50 -\n 0 200 -\n 1 50 -\n 0 300 -\n 1 50 -\n",
        "#Date Time gpu pwr\n#YYYYMMDD HH:MM:SS Idx W\n20260718 23:59:59 0 100\n"
        "20260718 23:59:59 1 50\n20260719 00:00:00 0 200\n20260719 00:00:01 0 300\n"
        "20260719 00:00:01 1 50\n",
        "#Time gpu pwr\n23:59:59 0 100\n23:59:59 1 50\n00:00:01 0 300\n00:00:01 1 50\n",
        "#Entity POWER\nID W\nGPU 0 100.000\nGPU 1 50.000\nGPU 0 200.000\nGPU 1 50.000\n"
        "GPU 0 300.000\nGPU 1 50.000\n",
        "# HELP DCGM_FI_DEV_POWER_USAGE Power\n"
        "DCGM_FI_DEV_POWER_USAGE{gpu=\"0\",modelName=\"A, \\\"B\\\"\"} 100 1762551797000\n"
        "DCGM_FI_DEV_POWER_USAGE{gpu=\"1\"} 50 1762551797000\nDCGM_FI_DEV_GPU_TEMP{gpu=\"1\"} 9\n"
        "DCGM_FI_DEV_POWER_USAGE{gpu=\"0\"} 300 1762551799000\n"
        "DCGM_FI_DEV_POWER_USAGE{gpu=\"1\"} 50 1762551799000\n",
        "{\"data\":{\"result\":[{\"metric\":{\"__name__\":\"DCGM_FI_DEV_POWER_USAGE\",\"gpu\":"
        "\"0\"},"
        "\"values\":[[1762551797,\"100\"],[1762551799,\"300\"]]},{\"metric\":{\"__name__\":"
        "\"DCGM_FI_DEV_POWER_USAGE\",\"gpu\":\"1\"},\"values\":[[1762551797,\"50\"],"
        "[1762551799,\"50\"]]}]}}",
        "\ufeffsep=,\r\n\"Time\",\"GPU 0\",\"GPU 1\"\r\n2025-06-03 18:56:12,0.3 kW,50 W\r\n"
        "2025-06-03 18:56:11,200 W,50 W\r\n2025-06-03 18:56:10,100 W,50 W\r\n",
        "Time,DCGM_FI_DEV_POWER_USAGE,DCGM_FI_DEV_POWER_USAGE\n1762551797000,100,50\n"
        "1762551799000,300,50\n",
        "Date;Time;a_kW;b_kW;total_kW\n13.05.2026;10:00:00;0,1;0,05;0,15\n"
        "13.05.2026;10:00:02;0,3;0,05;0,35\n",
        "t,node,watts\n0,a,100\n0,b,50\n0,Total,150\n2,a,300\n2,b,50\n2,Total,350\n",
        "t,cpu_power,gpu0_power,gpu1_power,ram_power\n0,70,100,50,9\n2,70,300,50,9\n",
        "{\"ts\":0,\"gpus\":[{\"index\":0,\"power\":100},{\"index\":1,\"power\":50}]}\n"
        "{\"ts\":2,\"gpus\":[{\"index\":0,\"power\":300},{\"index\":1,\"power\":50}]}\n",
        "t,a_watts,rack_watts,b_watts\n0,100,150,50\n1,200,250,50\n2,300,350,50\n",
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        const Reading reading = read_log(logs[i]);
        cr_assert_eq(reading.devices, 2, "%s", logs[i]);
        assert_near(reading.total.energy_j, 500, 1e-9);
        assert_near(reading.total.mean_w, 250, 1e-9);
        assert_near(reading.total.peak_w, 350, 1e-9);
    }
}

Test(power_log, a_window_cuts_between_readings) {
    const Reading reading =
        read_between("t,watts\n0,0\n10,100\n20,100\n", (PowerLogOptions){0}, 5, 12);
    assert_near(reading.total.energy_j, 5 * 75 + 2 * 100, 1e-12);
    assert_near(reading.total.seconds, 7, 1e-12);
}

#define DCGM "time,DCGM_FI_DEV_POWER_USAGE,DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION\n"

Test(power_log, the_counter_wins_and_power_bridges_its_reset) {
    const PowerMeasure total =
        read_log(DCGM "0,100,5000000\n1,100,5150000\n2,100,20000\n3,100,170000\n4,100,N/A\n").total;
    assert_near(total.energy_j, 150 + 100 + 150 + 100, 1e-12);
    assert_near(total.sampled_j, 400, 1e-12);
    cr_assert(total.uses_counter && total.resets == 1);
    assert_near(read_log("t,energy_kWh\n0,7\n1,8\n2,0\n3,1\n").total.energy_j, 3 * 3.6e6, 1e-12);
    cr_assert_not(read_log(DCGM "0,100,0\n1,100,0\n").total.uses_counter);
}

Test(power_log, a_gpu_behind_two_exporters_counts_once) {
    Text log = {0};
    for (int row = 0; row < 6; row++)
        text_add(&log,
                 "{\"timestamp_ns\": 176255179%d00%d000000, \"dcgm_url\": \"%d\", \"gpu_uuid\": "
                 "\"GPU-a\", \"telemetry_data\": {\"gpu_power_usage\": 90, \"power_violation\": 5, "
                 "\"energy_consumption\": 32.000%d%d0}}\n",
                 row / 2, row % 2, row % 2, row / 2, 5 - row % 2);
    const Reading reading = read_log(text_chars(&log));
    cr_assert(reading.devices == 1 && !reading.total.resets);
    assert_near(reading.total.energy_j, 200, 1e-6);
    assert_contains(reading.said.message, "counted once");
    text_free(&log);
}

Test(power_log, an_hour_that_repeats_in_autumn_is_counted) {
    const Reading reading = read_log("time,watts\n2025-10-26 02:58:00,10\n2025-10-26 02:59:00,10\n"
                                     "2025-10-26 02:00:00,10\n2025-10-26 02:01:00,10\n");
    assert_near(reading.total.energy_j, 1800, 1e-12);
    assert_contains(reading.said.message, "summer time");
}

Test(power_log, options_settle_what_the_file_does_not) {
    assert_near(read_with("power.draw [W]\n10 W\n30 W\n10 W\n30 W\n",
                          (PowerLogOptions){.interval_s = 0.5, .gpus = 2})
                    .total.energy_j,
                20, 1e-12);
    assert_near(read_with("when,GPU 0,GPU 1,fan\n0,1,2,9\n2,1,2,9\n",
                          (PowerLogOptions){.time_column = "1", .power_columns = "GPU*"})
                    .total.energy_j,
                6, 1e-12);
}

Test(power_log, what_cannot_be_read_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {SMI, "no readings"},
        {SMI AT "00.000, 0, [N/A]\n" AT "01.000, 0, [N/A]\n", "every one is missing"},
        {SMI AT "00.000, 0, 300 W\n", "single reading"},
        {"t,gpu,watts\n0,0,1\n0,1,N/A\n1,0,1\n1,1,N/A\n", "device '1' has no readings"},
        {"timestamp,temperature.gpu\n0,40\n", "no column holds power"},
        {"t,watts\n0,1\n1,-4\n", "log:3: watts: -4 is below zero"},
        {"t,power\n0,1 Volts\n", "'Volts' is no unit of power"},
        {"t,watts\n0,1\n1\n2,1\n", "log:3"},
        {"time,watts\n46147.8,1\n46147.9,1\n", "spreadsheet's date"},
        {"power.draw\n1\n2\n", "--interval"},
        {AT "00.000, 90.00 W, 700.00 W\n" AT "01.000, 90.00 W, 700.00 W\n", "--power-column"},
        {"timestamp,power.draw\n0,1\n0,2\n1,1\n1,2\n2,1\n2,2\n", "--gpus"},
        {"time,watts\n20240510143000,1\n20240510143100,1\n", "without separators"},
        {"t,gpu,power_w,draw_w\n0,0,1,1\n1,0,1,1\n", "choose with --power-column"},
        {"{\"t\":0,\"a_watts\":1,\"b_watts\":2}", "two readings, 'a_watts' and 'b_watts'"},
        {"{\"t\":0,\"a\":{\"power.draw\":1},\"b\":{\"power.draw\":2}}", "two readings"},
        {"# gpu pwr\n 0 10\n 17:58 0 10\n", "log:3: the line has more"},
        {"# gpu sm\n 0 10\n", "dmon -s p"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Reading reading = read_between(cases[i][0], (PowerLogOptions){0}, 0, INFINITY);
        cr_assert_not(reading.ok, "%s", cases[i][0]);
        assert_contains(reading.said.message, cases[i][1]);
    }
}

Test(power_log, each_guess_is_told) {
    static const char *const cases[][2] = {
        {"time,watts\n0,1\n100,1\n", "read as seconds"},
        {"{\"time\":0,\"watts\":1}{\"time\":100,\"watts\":1}", "read as seconds"},
        {"time_s,power\n0,250000\n1,250000\n", "read as watts, and reaches 250 kW"},
        {"time_s,left_w,right_w\n0,1,2\n1,1,2\n", "added up as separate devices"},
        {"time_s,gpu_power,cpu_power\n0,1,2\n1,1,2\n", "'cpu_power' is not a GPU's"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(read_log(cases[i][0]).said.message, cases[i][1]);
    const Reading plain = read_log("time,n1_w,n12_w\n1762551797,25000,1\n1762551798,25000,1\n");
    cr_assert_str_empty(plain.said.message);
}

Test(power_log, each_host_may_hide_several_gpus) {
    Text log = {0};
    text_add(&log, "hostname,timestamp,power.draw [W]\n");
    for (int row = 0; row < 12; row++)
        text_add(&log, "n%d," AT "0%d.00%d,%d\n", row / 2 % 2, row / 4, row % 4, 100 + row % 2);
    const Reading reading = read_log(text_chars(&log));
    cr_assert_eq(reading.devices, 4);
    assert_near(reading.total.mean_w, 402, 1e-9);
    text_free(&log);
    const PowerLogOptions two = {.gpus = 2};
    assert_contains(read_between("t,gpu,watts\n0,0,1\n1,0,1\n", two, 0, INFINITY).said.message,
                    "leave out --gpus");
    const PowerLogOptions none = {.gpu_column = "-"};
    cr_assert_eq(read_with("index,t,watts\n0,0,1\n1,1,1\n", none).devices, 1);
}

Test(power_log, a_counter_of_something_else_does_not_win) {
    assert_near(read_log("t,gpu_w,cpu_energy_j\n0,100,0\n2,100,30\n").total.energy_j, 200, 1e-12);
    const char *log = "t,watts,energy_j\n0,100,0\n2,100,30\n";
    assert_near(read_log(log).total.energy_j, 30, 1e-12);
    assert_near(read_with(log, (PowerLogOptions){.power_columns = "watts"}).total.energy_j, 200,
                1e-12);
}

Test(power_log, appended_instant_queries_make_a_log) {
#define ANSWER(pair)                                                                               \
    "{\"result\":[{\"metric\":{\"__name__\":\"DCGM_FI_DEV_POWER_USAGE\",\"gpu\":\"0\"},"           \
    "\"value\":" pair "}]}\n"
    assert_near(
        read_log(ANSWER("[1762551797,\"100\"]") ANSWER("[1762551799,\"300\"]")).total.energy_j, 400,
        1e-12);
}

// A counter that rises by 50 to 150 J a second, in which one reading in ten is low or zero.
Test(power_log, a_counter_that_misreads_at_random_still_gives_its_last_less_its_first) {
    for (uint64_t seed = 1; seed <= 30; seed++) {
        Text log = {0};
        text_add(&log, "time_s,energy_J\n");
        const uint64_t first_j = seed % 2 ? 1000 : 23000000;
        uint64_t joules = first_j;
        for (uint64_t second = 0; second < 60; second++) {
            const uint64_t bits = random_mix(100 * seed + second);
            joules += second ? 50 + bits % 101 : 0;
            const bool misreads = second % 59 && (bits >> 20) % 10 == 0;
            text_add(&log, "%d,%d\n", (int)second,
                     (int)(misreads ? (bits >> 40) % 2 * 180 : joules));
        }
        const PowerMeasure total = read_log(text_chars(&log)).total;
        cr_assert(!total.resets, "%s", text_chars(&log));
        assert_near(total.energy_j, (double)(joules - first_j), 1e-9);
        text_free(&log);
    }
}

// Each holds 300 J, which counting a device twice, or two as one, would change.
Test(power_log, home_made_logs_count_each_device_once) {
    static const char *const logs[] = {
        "time_s,sensor,power_w\n"
        "0.0,a,100\n"
        "0.1,b,50\n"
        "1.0,a,100\n"
        "1.1,b,50\n"
        "2.0,a,100\n"
        "2.1,b,50\n",
        "time_s,sensor,power_w\n"
        "0,a,100\n"
        "1,a,100\n"
        "2,a,100\n"
        "0,b,50\n"
        "1,b,50\n"
        "2,b,50\n",
        "time_s,device,power_w\n"
        "0,gpu0/mig1,100\n"
        "0,gpu0/mig2,100\n"
        "0,gpu1/mig1,50\n"
        "2,gpu0/mig1,100\n"
        "2,gpu0/mig2,100\n"
        "2,gpu1/mig1,50\n",
        "time_s,uuid,parent,power_w\n"
        "0,MIG-a,GPU-x,150\n"
        "0,MIG-b,GPU-x,150\n"
        "2,MIG-a,GPU-x,150\n"
        "2,MIG-b,GPU-x,150\n",
        "time_s,gpu,xcp,power\n"
        "0,0,0,150\n"
        "0,1,1,N/A\n"
        "2,0,0,150\n"
        "2,1,1,N/A\n",
        "time_s,gcd,power_w\n"
        "0,0,150\n"
        "0,1,N/A\n"
        "2,0,150\n"
        "2,1,N/A\n",
        "time_s,gpu,average_socket_power,current_socket_power\n"
        "0,0,100,99\n"
        "0,1,0,50\n"
        "2,0,100,99\n"
        "2,1,0,50\n",
        "time_s,power_instant_w,power_avg_w\n"
        "0,150,140\n"
        "2,150,140\n",
        "time_s,gpu_power_w,gpu_memory_power_w\n"
        "0,150,30\n"
        "2,150,30\n",
        "time_s,interval_energy_J,cumulative_energy_J\n"
        "0,150,0\n"
        "1,150,150\n"
        "2,150,300\n",
        "time_s,GPU (%),power_w\n"
        "0,90,150\n"
        "1,91,150\n"
        "2,92,150\n",
        "index,time_s,power_w\n"
        "0,0,75\n"
        "1,2,75\n"
        "2,4,75\n",
        "index,time_s,sensor,power_w\n0,0,a,50\n1,0,b,25\n2,4,a,50\n3,4,b,25\n",
        "time_s,gpu,power_w\n0,90,100\n1,97,100\n2,90,100\n3,97,100\n",
        "time_s,gpu,power_w\n0,40,100\n0,20,50\n2,40,100\n2,20,50\n",
        "time_s,gpu_chip0_w,gpu_chip1_w,system_w\n0,100,50,900\n2,100,50,900\n",
        "time_s,cpu_power_w,memory_power_w\n0,120,30\n2,120,30\n",
        "time_s,avg_board_power_w,PCIe slot power (W)\n0,150,30\n2,150,30\n",
        "{\"t\":0,\"gpu_core_power\":150,\"cpu_power\":30}{\"t\":2,\"gpu_core_power\":150,\"cpu_"
        "power\":30}",
        "{\"t\":0,\"gpu_mem_power\":30,\"power\":150}{\"t\":2,\"power\":150,\"gpu_mem_power\":30}",
        "time_s,DeviceId,TileId,power_w\n0,0,0,100\n0,0,1,50\n2,0,0,100\n2,0,1,50\n",
        "time_s,DeviceId,TileId,power_w\n0,0,0,90\n0,0,,150\n2,0,0,90\n2,0,,150\n",
        "epoch,wall_time_s,power_w\n"
        "0,0,150\n"
        "0,1,150\n"
        "0,2,150\n",
        "millis,power_w\n"
        "0,150\n"
        "2000,150\n",
        "time_min,power_w\n"
        "0,5\n"
        "1,5\n",
        "time,power_w\n"
        "Mon Mar  9 14:00:00 UTC 2026,150\n"
        "Mon Mar  9 15:00:02 CET 2026,150\n",
        "time_s,index,power.draw\n"
        "0,0,150\n"
        "0.5,0,0\n"
        "1,0,150\n"
        "1.5,0,-9999\n"
        "2,0,150\n",
        "start_time,duration(s),consumption(kJ),CO2_emissions\n"
        "2026-03-09 10:00,5,0.1,1\n"
        "2026-03-09 14:00,5,0.2,1\n",
        "{\"gpus\":[{\"power\":100},{\"power\":50}],\"system_power\":900,\"t\":0}\n"
        "{\"gpus\":[{\"power\":100},{\"power\":50}],\"system_power\":900,\"t\":2}\n",
        "{\"t\":0,\"power_w\":[100,50]}\n"
        "{\"t\":2,\"power_w\":[100,50]}\n",
        "{\"t\":0,\"power_w\":{\"0\":100,\"1\":50}}\n"
        "{\"t\":2,\"power_w\":{\"0\":100,\"1\":50}}\n",
        "{\"metric\":{\"__name__\":\"gpu_power_usage\"},\"values\":[100,200],\"timestamps\":[0,"
        "2000]}",
        "# 1773064800\n"
        "gpu_module_power_watts{gpu=\"0\"} 900\n"
        "gpu_power_watts{gpu=\"0\"} 150\n"
        "boot_time 1700000000\n"
        "# 1773064802\n"
        "gpu_module_power_watts{gpu=\"0\"} 900\n"
        "gpu_power_watts{gpu=\"0\"} 150\n"
        "boot_time 1700000000\n",
        "gpu_power_watts{gpu=\"0\",kubernetes_node=\"a\"} 75 0\n"
        "gpu_power_watts{gpu=\"0\",kubernetes_node=\"b\"} 75 0\n"
        "gpu_power_watts{gpu=\"0\",kubernetes_node=\"a\"} 75 2000\n"
        "gpu_power_watts{gpu=\"0\",kubernetes_node=\"b\"} 75 2000\n",
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        cr_expect_float_eq(read_log(logs[i]).total.energy_j, 300, 1e-6, "%s", logs[i]);
}

Test(power_log, a_spike_is_judged_by_what_the_card_can_draw) {
    static const struct {
        const char *header, *before, *between, *after; // around a row's time and watts
        int peak_w;
        bool is_kept;
        const char *note;
    } logs[] = {
        {"t,index,power.draw\n", "", ",0,", "\n", 1900, false, "impossible"},
        {"t,gpu,power_w\n", "", ",0,", "\n", 1900, false, "impossible"},
        {"t,gpu,power_w,power_cap_mW\n", "", ",0,", ",200000\n", 900, false, "impossible"},
        {"", "{\"t\":", ",\"power.draw\":", ",\"power.limit\":\"200 W\"}", 900, false,
         "impossible"},
        {"", "# 177306480", "\nDCGM_FI_DEV_POWER_USAGE{gpu=\"0\"} ",
         "\nDCGM_FI_DEV_POWER_MGMT_LIMIT{gpu=\"0\"} 200\n", 900, false, "impossible"},
        {"t,power.draw,power.limit\n", "", ",", ",200\n", 500, true, "above its power limit"},
        {"t,server_w\n", "", ",", "\n", 1900, true, "above all others"},
        {"t,power.draw,power.limit,power.max_limit\n", "", ",", ",200,1000\n", 900, true, NULL},
        {"t,power.draw\n", "", ",", "\n", 900, true, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        Text log = {0};
        text_add(&log, "%s", logs[i].header);
        for (int second = 0; second <= 4; second++)
            text_add(&log, "%s%d%s%d%s", logs[i].before, second, logs[i].between,
                     second == 2 ? logs[i].peak_w : 100, logs[i].after);
        const Reading reading = read_log(log.chars);
        cr_expect_float_eq(reading.total.energy_j, 300 + (logs[i].is_kept ? logs[i].peak_w : 100),
                           1e-6, "%s", log.chars);
        cr_expect_eq(strstr(reading.said.message, logs[i].note ? logs[i].note : "is kept") != NULL,
                     logs[i].note != NULL, "%s", log.chars);
        text_free(&log);
    }
}
