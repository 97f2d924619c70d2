// Compiles hot code, throws, and collects garbage.
public class Collecting {
    static int descend(int depth) {
        if (depth == 0)
            throw new IllegalStateException();
        return descend(depth - 1) + new int[depth].length;
    }

    public static void main(String[] arguments) {
        int frames = 0;
        for (int i = 0; i < 20000; i++) {
            try {
                descend(10);
            } catch (IllegalStateException exception) {
                frames++;
            }
        }
        System.gc();
        System.out.println(frames);
    }
}
