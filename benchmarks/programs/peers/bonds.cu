// The job of bonds.go: a thread for each bond, which lists its cash flows once and then discounts them.
#include "job.cuh"

constexpr int most_flows = 61, most_steps = 100, threads = 128;
constexpr double face = 100, least_yield = -0.5, greatest_yield = 2, accuracy = 1e-10;

struct Date {
	int year, month, day;
};

struct Bond {
	Date issue, maturity;
	double coupon, spread;
};

struct alignas(16) Flow {
	double years, amount;
};

// serial counts the days from a fixed one. Its years start in March, so that a leap day comes last.
__device__ int serial(Date d) {
	const int year = d.year - (d.month < 3), month = d.month + (d.month < 3 ? 9 : -3);
	return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + d.day;
}

__device__ int month_length(int year, int month) {
	if (month == 2) return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
	return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

__device__ Date months_earlier(Date d, int n) {
	const int months = 12 * d.year + d.month - 1 - n;
	const int year = months / 12, month = months % 12 + 1;
	return {year, month, min(d.day, month_length(year, month))};
}

// The rule 30E/360.
__device__ int interest_days(Date from, Date to) {
	return 360 * (to.year - from.year) + 30 * (to.month - from.month) + min(to.day, 30) - min(from.day, 30);
}

// cash_flows lists the payments after the settlement, from the last to the next, and gives their number.
__device__ int cash_flows(Flow *flows, double &accrued, const Bond &bond, Date settlement) {
	const int today = serial(settlement), issued = serial(bond.issue);
	const double daily = face * bond.coupon / 360;
	Date end = bond.maturity;
	int n = 0;
	for (int end_day = serial(end); end_day > today; n++) {
		Date start = months_earlier(bond.maturity, 6 * (n + 1));
		const int start_day = serial(start);
		if (start_day < issued) start = bond.issue;
		flows[n] = {(end_day - today) / 365.0, daily * interest_days(start, end)};
		end = start;
		end_day = start_day;
	}
	flows[0].amount += face;
	accrued = daily * interest_days(end, settlement);
	return n;
}

__device__ double dirty_price(const Flow *flows, int n, const double *__restrict__ curve, double spread) {
	double price = 0;
	for (int k = 0; k < n; k++) {
		const Flow flow = flows[k];
		const int year = int(flow.years);
		const double rate = curve[year] + (flow.years - year) * (curve[year + 1] - curve[year]);
		price += flow.amount * exp(-(rate + spread) * flow.years);
	}
	return price;
}

// find_yield keeps the answer between two bounds, and bisects those if Newton's step would leave them.
__device__ double find_yield(const Flow *flows, int n, double dirty, double guess) {
	double low = least_yield, high = greatest_yield, yield = guess;
	for (int tries = 0; tries < most_steps; tries++) {
		const double rate = 2 * log1p(yield / 2);
		double price = 0, slope = 0;
		for (int k = 0; k < n; k++) {
			const Flow flow = flows[k];
			const double value = flow.amount * exp(-rate * flow.years);
			price += value;
			slope -= value * flow.years;
		}
		slope /= 1 + yield / 2;
		const double step = (dirty - price) / slope;
		if (fabs(step) < accuracy) return yield + step;
		if (price > dirty) low = yield;
		else high = yield;
		yield += step;
		if (!(low < yield && yield < high)) yield = (low + high) / 2;
	}
	return yield;
}

__global__ void price(double *__restrict__ accrued, double *__restrict__ dirty, double *__restrict__ clean, double *__restrict__ yield,
	const Bond *__restrict__ bonds, const double *__restrict__ curve, Date settlement, int count) {
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= count) return;
	const Bond bond = bonds[i];
	Flow flows[most_flows];
	double earned;
	const int n = cash_flows(flows, earned, bond, settlement);
	const double worth = dirty_price(flows, n, curve, bond.spread);
	accrued[i] = earned;
	dirty[i] = worth;
	clean[i] = worth - earned;
	yield[i] = find_yield(flows, n, worth, bond.coupon);
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int count = job.size("count");
	const Date settlement = job.on_host<Date>("settlement").at(0);
	const auto bonds = job.in<Bond>("bonds");
	const auto curve = job.in<double>("curve");
	const auto accrued = job.out<double>("accrued"), yield = job.out<double>("yield");
	const auto dirty = job.out<double>("dirty"), clean = job.out<double>("clean");

	const int blocks = (count + threads - 1) / threads;
	job.time([&] {
		price<<<blocks, threads>>>(accrued.data, dirty.data, clean.data, yield.data, bonds.data, curve.data, settlement, count);
	});
}
